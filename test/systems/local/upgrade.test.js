import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseYaml } from "../../../dist/src/systems/file/yaml.js";
import { kafkaDefinition } from "../../../dist/src/systems/kafka.js";
import { standingNodes } from "../../../dist/src/systems/system.js";
import { ROOT, scratch, weirtest } from "../../support/cli.js";
import { assembled } from "../../support/spec.js";

const FROZEN = join(ROOT, "test/definitions/frozen/upgrade-v1.yaml");

function changed(file, change) {
  const definition = parseYaml(readFileSync(file, "utf8"));
  change(definition.roles);
  const copy = join(scratch(), "system.json");
  writeFileSync(copy, JSON.stringify(definition));
  return copy;
}

/** The built-in broker as a system file, in which the store has a next version. */
async function runUpgrade(upgrade, nemesis) {
  const system = changed(join(ROOT, "test/systems/hosts/broker.yaml"), (roles) => {
    for (const role of Object.values(roles)) role.folders = { dist: join(ROOT, "dist") };
    const command = `echo "version $VERSION"; ${roles.store.command}`;
    roles.store = { ...roles.store, command, env: { VERSION: 1 }, ready: { log: "listening" }, upgrade };
  });
  const out = scratch();
  const flags = ["--system", system, "--nemesis", nemesis, "--time-limit", "0.5", "--rate", "20", "--out", out];
  const read = (name) => readFileSync(join(out, name), "utf8");
  return { ...(await weirtest(["run", ...flags, "--consume", "assign"])), read };
}

test("a role's upgrade is the role with some fields changed, and a spare does not count as a broker", async () => {
  const { system } = await assembled({ system: FROZEN, nemesis: "upgrade,join" });
  const { program, ...upgrade } = system.upgrades.get("broker2");
  const site = { listenAddress: () => ({ host: "h", port: 1 }) };
  expect(program(site)).toMatchObject({ argv: ["broker-2", "h:1"], env: { MODE: "new", KEPT: "yes" } });
  expect(upgrade).toEqual({ changes: ["command", "env"], log: "version 2", features: ["metadata.version"] });
  expect(standingNodes(system).map(({ name }) => name)).toEqual(["broker1", "broker2"]);
  expect(system).toMatchObject({ replicationFactor: 2, stopTimeoutMs: 5000 });
});

test("the next version runs on the old one's data, and the proof quotes it", async () => {
  const { code, stdout, stderr, read } = await runUpgrade({ env: { VERSION: 2 }, log: "version 2" }, "upgrade");
  expect(code, stdout + stderr).toBe(0);
  expect(read("logs/store.log").match(/^version \d/gm)).toEqual(["version 1", "version 2"]);
  const events = read("history.jsonl").trimEnd().split("\n").map(JSON.parse);
  const { proof } = events.find((event) => event.proof);
  expect(proof).toMatch(
    /^store ended \d+ ms after SIGTERM, was ready again with its new env, and printed "version 2"$/,
  );
});

test.each([
  [{ command: "echo no such version; exit 4" }, /store did not come up as its next version.*no such version/s],
  [{ env: { VERSION: 2 }, log: "version" }, /store printed "version" before its upgrade/],
])("the upgrade %o ends the run with its cause", async (upgrade, message) => {
  const { code, stderr } = await runUpgrade(upgrade, "upgrade:store");
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringMatching(message) });
});

test.each([
  ["upgrade", (roles) => Object.assign(roles.broker, { upgrade: { env: { MODE: "old" } } }), "what it runs already"],
  ["upgrade", (roles) => Object.assign(roles.broker, { upgrade: { image: "b:2" } }), "needs --hosts docker"],
  ["upgrade", (roles) => Object.assign(roles.broker.upgrade, { log: "(" }), "roles.broker.upgrade.log: Invalid"],
  ["upgrade", (roles) => Object.assign(roles.broker.upgrade, { command: "{{x}}" }), "roles.broker.upgrade.command"],
  ["upgrade:reserve", () => {}, 'no role or node is named "reserve"'],
  ["join", (roles) => delete roles.reserve, "a role with spare: true"],
  ["leave", (roles) => delete roles.reserve, "with no more brokers than replicas"],
  ["reassign", () => {}, "needs three replicas, or more brokers than replicas"],
])("%s is refused where it could do nothing (%#)", async (nemesis, change, message) => {
  await expect(assembled({ system: changed(FROZEN, change), nemesis })).rejects.toThrow(message);
});

test("Kafka upgrades only to a newer release, and keeps a transaction version that was asked for", () => {
  const upgradeOf = (options) => kafkaDefinition({ version: "3.9.1", ...options }).roles.broker.upgrade;
  expect(upgradeOf({ upgradeTo: "3.10.0" }).features).toContain("transaction.version");
  expect(upgradeOf({ upgradeTo: "4.4.0", transactionVersion: 1 }).features).not.toContain("transaction.version");
  for (const upgradeTo of ["3.9.1", "3.8.2"]) expect(() => upgradeOf({ upgradeTo })).toThrow("is no upgrade");
  expect(() => upgradeOf({ upgradeTo: "latest" })).toThrow("takes a release such as");
});

test("a spare broker, which does not run at first, is in no group of nodes that may be lost", async () => {
  const { system } = await assembled({ system: "kafka", nemesis: "leave" });
  expect(system.redundancy).toMatchObject([{ nodes: ["broker1", "broker2", "broker3"], mayLose: 1 }]);
});
