// A driver on weirtest's own kafkajs client. Its first transaction of the workload hangs, and `unread` kills it.
import { createInterface } from "node:readline";
import { openKafkajs } from "../../dist/src/clients/kafkajs/index.js";
import { realEnv } from "../../dist/src/env/real/index.js";

const env = realEnv({ folder: "." });
const clients = new Map();
let hasHung = false;

function perform({ client: number, call, options, ...it }) {
  if (call === "open") {
    const bootstrap = options.bootstrap.map((text) => ({ host: text.split(":")[0], port: Number(text.split(":")[1]) }));
    clients.set(number, { ...openKafkajs(env, { ...options, bootstrap }), id: options.clientId });
    return undefined;
  }
  const client = clients.get(number);
  if (call === "unread") process.exit(9);
  if (call === "commit" && client.id.startsWith("process") && !hasHung) {
    hasHung = true;
    return new Promise(() => {});
  }
  if (call === "createTopic") return client.createTopic(it.topic, it.partitionCount);
  if (call === "send") return client.send(it, it.values);
  return client[call](it.offsets ?? it.partitions ?? it.topics ?? it.waitMs, it.fromStart);
}

console.log('{"protocol":1}');
createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const request = JSON.parse(line);
    const reply = await Promise.resolve(perform(request)).then(
      (result) => ({ result }),
      (error) => ({ error: error.message }),
    );
    console.log(JSON.stringify({ id: request.id, ...reply, rebalances: clients.get(request.client).takeRebalances() }));
  })
  .on("close", () => process.exit());
