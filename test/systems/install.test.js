import { cpSync, existsSync, writeFileSync } from "node:fs";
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

const CONSUMER = `
import { defineFault, type Plugin, run } from "weirtest";

const slow = defineFault({
  name: "slow",
  options: { delay: { kind: "integer", min: 1, max: 9, default: 2, help: "seconds" } },
  create: ({ delay }) => ({
    lane: "slow",
    draw: ({ random, nodes }) => ({ nodes: [random.pick(nodes).name], description: delay.toFixed(), delay }),
    prepare: (_, action) => ({ apply: async () => action.delay.toFixed(), heal: async () => {} }),
  }),
});
export default { faults: [slow] } satisfies Plugin;

run({ "time-limit": 5, acks: 1, nemesis: ["kill", "pause"], set: { agents: 3 } });
run({ plugin: "bank.mjs", workload: "bank", accounts: 3 });
// @ts-expect-error
run({ nemisis: "kill" });
// @ts-expect-error
run({ workload: "nope" });
`;

test("in an installed package, both example plug-ins run, and the types hold", async (context) => {
  needTools(context, "npm", "go");
  const project = scratch();
  writeFileSync(join(project, "package.json"), "{}");
  const beside = ["@types/node@20", "@nats-io/transport-node@3.3.1", "@nats-io/jetstream@3.3.1"];
  await succeed("npm", ["install", "--prefer-offline", await pack(), ...beside], project);
  const examples = join(project, "node_modules/weirtest/examples/plugins");
  expect(existsSync(join(examples, "nats/node_modules"))).toBe(false);

  // Copied, since TypeScript checks no JavaScript under node_modules.
  cpSync(examples, join(project, "plugins"), { recursive: true });
  writeFileSync(join(project, "consumer.mts"), CONSUMER);
  const checks = ["--noEmit", "--strict", "--checkJs", "--skipLibCheck", "false", "--module", "nodenext"];
  const files = ["consumer.mts", "plugins/bank.mjs", "plugins/nats/index.mjs"];
  const tsc = join(ROOT, "node_modules/.bin/tsc");
  const compiled = await start(tsc, [...checks, "--types", "node", ...files], { cwd: project }).done;
  expect(compiled).toMatchObject({ stdout: "", code: 0 });

  for (const [file, ...flags] of [
    ["bank.mjs", "--workload", "bank", "--nemesis", "bounce"],
    ["nats/index.mjs", "--system", "nats", "--nemesis", "none"],
  ]) {
    const run = ["run", "--plugin", join(examples, file), "--time-limit", "3", ...flags];
    expect(await succeed(join(project, "node_modules/.bin/weirtest"), run, project)).toMatch(/^VALID/);
  }
});
