import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { weirtest } from "../support/cli.js";

const RELEASED = JSON.parse(readFileSync(new URL("frozen/flags-1.json", import.meta.url), "utf8"));

test.each(Object.entries(RELEASED))("%s still has every flag of the first release", async (command, flags) => {
  const offered = (await weirtest([command, "--help"])).stdout.match(/(?<=^ {2})--[a-z-]+/gm) ?? [];
  expect(flags.filter((flag) => !offered.includes(flag))).toEqual([]);
});
