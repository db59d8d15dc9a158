import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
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

test.each([
  ["echo bad setting >&2; exit 2", /did not start \(status 2\)\. Its log ends:\n {2}bad setting\n/],
  [["no-such-program"], /did not start.*no-such-program/s],
])("a node that will not start gives one message and exit 3: %j", async (command, message) => {
  const box = sandbox();
  const system = join(box.folder, "system.json");
  writeFileSync(system, JSON.stringify({ version: 1, roles: { broker: { count: 3, ports: ["kafka"], command } } }));
  expect(await refusal({ system, nemesis: "none" }, [], box)).toMatch(message);
});
