import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { inspectProcess } from "../../src/hosts/processes.ts";
import { start } from "../support/cli.js";
import { hostsContract } from "./contract.js";
import { safetyRules } from "./safety.js";
import { refusal, sandbox } from "./support.js";

describe("the contract", () => hostsContract(() => ({ options: { hosts: "local" } }), ["processes", "network"]));

describe("safety", () => safetyRules("local"));

test("a taken port gives one message and exit 3", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const { port } = server.address();
  expect(await refusal({ basePort: port })).toMatch(`port ${port} on 127.0.0.1 is already in use`);
});

test("clean opens a ledger of version 1, and spares a process that only has a noted id", async () => {
  const box = sandbox();
  const workspace = join(box.temporary, "weirtest-run-frozen");
  cpSync(new URL("frozen/ledger-v1.jsonl", import.meta.url), join(workspace, "ledger.jsonl"));
  const bystander = start(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { detached: true }).child;
  appendFileSync(
    join(workspace, "ledger.jsonl"),
    `{"kind":"process","node":"a","pid":${bystander.pid},"started":"1"}\n{"kind":"pro`,
  );

  const { code, stdout, stderr } = await box.launch(["clean"]).done;
  expect([code, stdout]).toEqual([3, ""]);
  expect(stderr).toMatch("no Docker engine answers at gone/docker.sock");
  expect(stderr).toMatch(/cannot read the known hosts: .*gone\/known_hosts/);
  expect(existsSync(workspace), "the ledger stays for a later try").toBe(true);
  expect(inspectProcess(bystander.pid).state).toBe("running");
});

test.each([
  ["echo bad setting >&2; exit 2", /did not start \(status 2\)\. Its log ends:\n {2}bad setting\n/],
  [["no-such-program"], /did not start.*no-such-program/s],
])("a node that will not start gives one message and exit 3: %j", async (command, message) => {
  const box = sandbox();
  const system = join(box.folder, "system.json");
  writeFileSync(system, JSON.stringify({ version: 1, roles: { broker: { count: 3, ports: ["kafka"], command } } }));
  expect(await refusal({ system, nemesis: "none" }, [], box)).toMatch(message);
});
