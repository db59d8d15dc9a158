/** Files that people take for a history, and what to do with each. */

import { UserError } from "../env/errors.js";

/** Enough to reach the mark in a tar header. */
export const SIGNATURE_BYTES = 262;

export const FROM_JEPSEN_FILE =
  'in the test\'s lein repl, (jepsen.store/write-history! (jepsen.store/test "RUN-DIRECTORY")) writes a history.edn ' +
  "from the operations that test.jepsen holds";

const THEN_CHECK = "and give the run directory or the history file in it";
const unpackWith = (tool: string) => `unpack it with ${tool}, or with tar -xf if it holds a whole run`;

const SIGNATURES: readonly (readonly [position: number, bytes: string, advice: string])[] = [
  [0, "PK\x03\x04", `this is a zip archive; unpack it with unzip, ${THEN_CHECK}`],
  [0, "PK\x05\x06", "this is a zip archive with nothing in it"],
  [257, "ustar", `this is a tar archive; unpack it with tar -xf, ${THEN_CHECK}`],
  [0, "\xfd7zXZ\0", `this is compressed with xz; ${unpackWith("unxz")}`],
  [0, "\x28\xb5\x2f\xfd", `this is compressed with zstd; ${unpackWith("unzstd")}`],
  [0, "BZh", `this is compressed with bzip2; ${unpackWith("bunzip2")}`],
  [
    0,
    "JEPSEN",
    `this is Jepsen's binary file; give the history.edn beside it. If the run was interrupted and left none: ${FROM_JEPSEN_FILE}`,
  ],
];

/** The whole file is of another kind, so no line is to blame. The reader adds the file's name. */
export class ForeignFile extends UserError {}

export function adviceOn(start: Buffer): string | undefined {
  const found = SIGNATURES.find(([at, bytes]) => start.toString("latin1", at, at + bytes.length) === bytes);
  // A history may have any word at the place of tar's mark, but no NUL before it.
  return found && (found[0] === 0 || start.subarray(0, found[0]).includes(0)) ? found[2] : undefined;
}
