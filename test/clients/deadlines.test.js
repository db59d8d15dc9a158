import { expect, test } from "vitest";
import { SAFE_SETTINGS } from "../../dist/src/clients/client.js";
import { openKafkajs } from "../../dist/src/clients/kafkajs/index.js";
import { sleep } from "../../dist/src/env/wait.js";
import { withSimBroker } from "../support/sim-broker.js";

const partition = { topic: "t", partition: 0 };
const offsets = [{ ...partition, offset: 1 }];

async function midTransaction({ env, addressOf }) {
  const client = openKafkajs(env, {
    ...SAFE_SETTINGS,
    clientId: "c",
    groupId: "g",
    transactionalId: "a",
    bootstrap: [addressOf()],
  });
  await client.createTopic("t", 1);
  await client.subscribe(["t"]);
  while (client.takeRebalances().length === 0) await client.poll(50);
  await client.begin();
  await client.send(partition, ["1"]);
  return client;
}

test.each([
  ["send", [partition, ["2"]]],
  ["sendOffsets", [offsets]],
  ["commit", []],
  ["abort", []],
  ["poll", [50]],
  ["unread", []],
  ["commitOffsets", [offsets]],
  ["committedOffsets", [[partition]]],
  ["createTopic", ["u", 1]],
])("%s and then close end in time when no node answers", (call, args) =>
  withSimBroker(async (broker) => {
    const { clock } = broker.env;
    const client = await midTransaction(broker);
    for (const { name } of broker.cluster.system.nodes) await broker.hosts.pause(name);
    const startedAtMs = clock.monotonicMs();
    await expect(client[call](...args)).rejects.toThrow();
    await client.close();
    expect(clock.monotonicMs() - startedAtMs).toBeLessThan(SAFE_SETTINGS.callTimeoutMs + 1000);
  }),
);

test("a closed client opens no connection and leaves no timer", () =>
  withSimBroker(async (broker) => {
    const { env, world, hosts } = broker;
    let timers = 0;
    const after = (delayMs, action) => env.clock.after(delayMs, () => action(timers++));
    const client = await midTransaction({ ...broker, env: { ...env, clock: { ...env.clock, after } } });
    await hosts.pause("coordinator");
    await client.send(partition, ["2"]).catch(() => {});
    await client.close();

    const connections = [];
    world.network.watch = (from) => void connections.push(from);
    timers = 0;
    await sleep(env.clock, 10_000);
    expect({ timers, connected: connections.includes("clients") }).toEqual({ timers: 0, connected: false });
  }));
