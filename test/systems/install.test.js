import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, scratch, start } from "../support/cli.js";
import { needTools } from "../support/tools.js";

async function succeed(command, args, cwd) {
  const { code, stdout, stderr } = await start(command, args, { cwd }).done;
  expect(code, stderr).toBe(0);
  return stdout;
}

async function pack() {
  const folder = scratch();
  // The suite has just built dist, and building again would pull it from under the other tests.
  const [{ filename }] = JSON.parse(
    await succeed("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", folder], ROOT),
  );
  return join(folder, filename);
}

test.for([
  ["a tarball", pack],
  ["a git URL", () => `git+${pathToFileURL(ROOT)}#HEAD`],
])("installed from %s, the command and the library work", async ([, source], context) => {
  needTools(context, "npm", "git");
  const project = scratch();
  writeFileSync(join(project, "package.json"), "{}");
  await succeed("npm", ["install", "--prefer-offline", await source()], project);

  const run = ["run", "--time-limit", "3", "--nemesis", "kill", "--out", "run"];
  expect(await succeed(join(project, "node_modules/.bin/weirtest"), run, project)).toMatch(
    /^VALID.*Report: run\/report.html/s,
  );
  const script = 'import { check } from "weirtest"; console.log((await check("run")).valid)';
  expect(await succeed(process.execPath, ["--input-type=module", "-e", script], project)).toContain("true");
});
