import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as broker from "../../src/broker/main.ts";
import { World } from "../../src/env/sim/world.ts";
import { Cluster } from "../../src/harness/cluster.ts";
import { CLIENTS } from "../../src/hosts/hosts.ts";
import { SimHosts } from "../../src/hosts/sim.ts";
import { builtinSystem } from "../../src/systems/builtin.ts";
import { converse, TRANSCRIPT } from "./conversation.js";

test("the built-in broker answers the scripted conversation as Kafka does", async () => {
  const world = new World(1);
  const { env } = world.spawn(CLIENTS);
  const system = builtinSystem({ agents: 2, transactionVersion: 2 });
  const events = { onExit: expect.unreachable, onFailure: expect.unreachable };
  const cluster = new Cluster(env, system, new SimHosts(world, { broker: broker.main }), events);
  let transcript;
  async function play() {
    await cluster.start({ partitions: false, clockSkew: false });
    transcript = await converse(env, cluster.entryPoints()[0].address);
    await cluster.stop();
  }
  await world.run(play());
  expect(transcript).toBe(readFileSync(TRANSCRIPT, "utf8"));
});
