/** Loaded into each measured process, to hand its CPU time and peak memory back on file descriptor 3. */

import { writeSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));
