import { expect, test } from "vitest";
import { SAFE_SETTINGS } from "../../dist/src/clients/client.js";
import { openKafkajs } from "../../dist/src/clients/kafkajs/index.js";
import { scope } from "../../dist/src/env/scope.js";
import { waitUntil } from "../../dist/src/env/wait.js";
import { withSimBroker } from "../support/sim-broker.js";

/** Consumers of one group, each with the partitions that its rebalance log says it has. */
function group({ env, addressOf }) {
  const members = new Set();
  return {
    async join(name, topics) {
      const own = scope(env, name);
      const client = openKafkajs(own, { ...SAFE_SETTINGS, clientId: name, groupId: "g", bootstrap: [addressOf()] });
      for (const topic of topics) await client.createTopic(topic, 2);
      await client.subscribe(topics);
      const member = { client, own, has: new Set() };
      members.add(member);
      return member;
    },
    drop: (member) => members.delete(member),
    async settlesAt(sizes) {
      const pollAll = async () => {
        for (const { client, has } of members) {
          await client.poll(10).catch(() => {});
          for (const { type, partitions } of client.takeRebalances()) {
            for (const { topic, partition } of partitions)
              has[type === "assigned" ? "add" : "delete"](`${topic}${partition}`);
          }
        }
        return String([...members].map(({ has }) => has.size).sort()) === String(sizes);
      };
      expect(await waitUntil(env.clock, 20_000, pollAll)).toBe(true);
      const all = [...members].flatMap(({ has }) => [...has]);
      expect(new Set(all).size).toBe(all.length);
    },
  };
}

test("partitions are shared out as members join, leave and die, and across a restart", () =>
  withSimBroker(async (broker) => {
    const { join, drop, settlesAt } = group(broker);
    const first = await join("first", ["a"]);
    await settlesAt([2]);
    const second = await join("second", ["a", "b"]);
    await settlesAt([1, 3]);

    await broker.cluster.kill("coordinator");
    await broker.cluster.restart("coordinator");
    await first.client.close();
    drop(first);
    await settlesAt([4]);

    await join("third", ["a", "b"]);
    await settlesAt([2, 2]);
    second.own.close();
    drop(second);
    await settlesAt([4]);
  }));
