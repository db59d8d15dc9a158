import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRunReplay, requestOfReplay } from "../../dist/src/core/run-replay.js";
import { World } from "../../dist/src/env/sim/world.js";
import { SimHosts } from "../../dist/src/hosts/sim.js";
import { KeptCluster } from "../../dist/src/hunt/kept-cluster.js";
import { scratch } from "../support/cli.js";
import { registry } from "../support/spec.js";

const FROZEN = readFileSync(new URL("frozen/run-replay-1.json", import.meta.url), "utf8");

function read(content) {
  const file = join(scratch(), "replay.json");
  writeFileSync(file, content);
  return readRunReplay(registry, file);
}

test("version 1 of a real run's replay opens whole, and the user's flags win over it", () => {
  const replay = read(`\uFEFF${FROZEN.replaceAll("\n", "\r\n")}`);
  const { spec } = requestOfReplay(registry, replay, { kafkaVersion: "3.9.1", clientCommand: "./driver" });
  expect(spec).toMatchObject({ timeLimit: 6, seed: 1, workload: { rate: 25, options: { abortChance: 0.3 } } });
  expect(spec.system.options).toMatchObject({ transactionVersion: "1", kafkaVersion: "3.9.1" });
  expect(spec.client.clientCommand).toBe("./driver");
  expect(spec.faults).toMatchObject({ nemesis: "wire:hold/EndTxn", planned: JSON.parse(FROZEN).faults });
});

test.each([
  ["a newer version", FROZEN.replace('"version": 1', '"version": 2'), "needs a newer weirtest"],
  ["a plug-in's option", FROZEN.replace('"rate"', '"natsVersion"'), "give its --plugin FILE"],
  ["a time before the start", FROZEN.replace("1200", "-1"), "faults.0.atMs"],
  ["UTF-16", Buffer.from(FROZEN, "utf16le"), "save it as UTF-8"],
])("a replay with %s is refused", (_, content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("a cluster is kept until a run needs more of it, or it is released", async () => {
  const world = new World(1);
  const cluster = new KeptCluster(join(scratch(), "cluster"));
  async function bootsAfterRun(needs = {}) {
    const hosts = cluster.lend(() => new SimHosts(world, {}), ["partitions"]);
    await hosts.setUp({ nodes: [{ name: "node", role: "node", ports: [] }], ...needs });
    await hosts.start("node", { kind: "builtin" });
    await hosts.tearDown();
    expect(await hosts.state("node")).toBe("running");
    return world.machine("node").boots;
  }
  expect(await bootsAfterRun()).toBe(1);
  expect(await bootsAfterRun({ partitions: true })).toBe(1);
  expect(cluster.isInherited("node")).toBe(true);
  expect(await bootsAfterRun({ clockSkew: true })).toBe(2);
  expect(await bootsAfterRun()).toBe(2);
  await cluster.release();
  expect(await bootsAfterRun()).toBe(3);
  expect(cluster.isInherited("node")).toBe(false);
});
