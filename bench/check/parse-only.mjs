/** The baseline: JSON.parse on each line of a file, and nothing else. */

import { createReadStream } from "node:fs";

let unfinished = "";
for await (const text of createReadStream(process.argv[2], { encoding: "latin1", highWaterMark: 2 ** 20 })) {
  const lines = (unfinished + text).split("\n");
  unfinished = lines.pop();
  for (const line of lines) JSON.parse(line);
}
