// A whole driver for the client protocol, on weirtest's own kafkajs client. Its close never answers.
import { createInterface } from "node:readline";
import { openKafkajs } from "../../dist/src/clients/kafkajs/index.js";
import { realEnv } from "../../dist/src/env/real/index.js";

const env = realEnv({ folder: "." });
const clients = new Map();

function perform({ client: number, call, options, ...request }) {
  if (call === "open") {
    const bootstrap = options.bootstrap.map((text) => text.split(":")).map(([host, port]) => ({ host, port: +port }));
    return void clients.set(number, openKafkajs(env, { ...options, bootstrap }));
  }
  const client = clients.get(number);
  if (call === "close") return client.close().then(() => new Promise(() => {}));
  if (call === "send") return client.send({ topic: request.topic, partition: request.partition }, request.values);
  return client[call](...Object.values(request));
}

console.log(JSON.stringify({ protocol: 1 }));
console.error("the driver is up");
createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, ...request } = JSON.parse(line);
    const outcome = await (async () => ({ result: await perform(request) }))().catch(({ message }) => ({
      error: message,
    }));
    console.log(JSON.stringify({ id, ...outcome, rebalances: clients.get(request.client).takeRebalances() }));
  })
  .on("close", () => process.exit(0));
