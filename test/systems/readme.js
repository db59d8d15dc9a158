import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BIN, ROOT, scratch, start } from "../support/cli.js";
import { needTools } from "../support/tools.js";

/** What each of the README's commands must do. `shorter` only cuts down how long it goes on. */
export const EXPECTED = {
  "npm ci && npm start": { code: 0, says: /^VALID.*Report: /ms },
  "weirtest init --app": { code: 0, says: /app\.mjs/ },
  "weirtest run --app examples/apps/payments/app.mjs": {
    code: 0,
    says: /^VALID.*The application turned/s,
    before: `ln -s '${ROOT}examples' examples`,
    shorter: "--nemesis kill:app@before:Produce",
  },
  "weirtest run --system kafka": {
    code: 0,
    says: /^VALID/,
    tools: ["java", "javac", "mvn", "ip"],
    shorter: "--time-limit 25",
  },
  "weirtest init": { code: 0, says: /system\.yaml/ },
  "weirtest hunt --bug lazy-fsync": { code: 1, says: /Found /, shorter: "--seed 1 --no-shrink" },
  "weirtest doctor": { code: 0, says: /--system flink/ },
  "weirtest check store/latest": { code: 0, says: /^VALID/, before: "weirtest run --time-limit 3 --nemesis kill >&2" },
};

/** Runs a line in a fresh clone if it begins with npm, and otherwise in an empty folder with weirtest on the path. */
export async function typeIn(line) {
  const [cwd, bin] = [scratch(), join(scratch(), "bin")];
  mkdirSync(bin);
  symlinkSync(BIN, join(bin, "weirtest"));
  if (line.startsWith("npm")) await start("git", ["clone", "--quiet", ROOT, cwd]).done;
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, DOCKER_HOST: `unix://${bin}/none.sock` };
  return { cwd, ...(await start("sh", ["-c", line], { cwd, env }).done) };
}

export async function tryCommand(command, context) {
  const { code, says, tools = [], shorter = "", before = "" } = EXPECTED[command];
  needTools(context, ...tools);
  const outcome = await typeIn([before, `${command} ${shorter}`].filter(Boolean).join(" && "));
  expect(outcome, outcome.stderr).toMatchObject({ code, stdout: expect.stringMatching(says) });
}
