import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { disksObstacle } from "../../../dist/src/hosts/disks/here.js";
import { skipUnless } from "../../support/tools.js";

export async function needDisks(context) {
  const obstacle = await disksObstacle();
  skipUnless(context, obstacle === undefined, obstacle);
}

/** The machine's loop devices whose image has this text in its path. */
export const loopsOn = (text) =>
  execFileSync("losetup", ["--list", "--noheadings", "--output", "BACK-FILE"], { encoding: "utf8" })
    .split("\n")
    .filter((file) => file.includes(text));

export const nemesisEvents = (out) =>
  readFileSync(join(out, "history.jsonl"), "utf8")
    .split("\n")
    .filter((line) => line.includes('"process":"nemesis"'))
    .map((line) => JSON.parse(line));
