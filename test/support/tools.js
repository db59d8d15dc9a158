import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function findTool(name) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin", "/sbin"];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** Skips the test and says why; in CI, where everything must be installed, fails it. */
export function skipUnless(context, condition, missing) {
  if (condition) return;
  if (process.env.CI) throw new Error(`${missing}, and CI may not skip a test`);
  context.skip(`${missing}; scripts/setup-systems.sh installs what the systems suite needs`);
}

export function needTools(context, ...names) {
  for (const name of names) skipUnless(context, findTool(name), `${name} is not installed`);
}
