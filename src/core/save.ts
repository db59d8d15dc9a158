import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../env/errors.js";
import { makeFolder } from "../env/real/folders.js";

/** A reader finds the whole file or none of it. */
export function save(path: string, text: string): void {
  writing(path, () => {
    makeFolder(dirname(path));
    writeFileSync(`${path}.partial`, text);
    renameSync(`${path}.partial`, path);
  });
}

export function saveMore(path: string, text: string): void {
  writing(path, () => appendFileSync(path, text));
}

function writing(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`);
  }
}
