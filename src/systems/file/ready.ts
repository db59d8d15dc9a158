import { type Address, type Env, formatAddress } from "../../env/env.js";
import { ignore, sleep } from "../../env/wait.js";
import { CLIENTS } from "../../hosts/hosts.js";
import { CODE } from "../../wire/error-codes.js";
import { askBroker } from "../../wire/session.js";
import { KAFKA_PORT, type ReadySite } from "../system.js";
import type { Role } from "./schema.js";

const ANSWER_TIMEOUT_MS = 5000;
const STAYS_OPEN_MS = 500;
/** A program that ends this soon was never going to work, and deserves its error rather than a verdict. */
const FALSE_START_MS = 1000;
const LOG_LINES = 1000;
/** A starting JVM needs the processor more than it needs questions. */
const RETRY_MS = 200;

/** `alive` is for a stream processor that gives no rule. */
export type Readiness = NonNullable<Role["ready"]> | "alive";

export async function isReady(
  env: Env,
  rule: Readiness,
  node: string,
  site: ReadySite,
  brokerCount: number,
): Promise<boolean> {
  const at = (port: string): Address => site.address(CLIENTS, node, port);
  if (rule === "alive") return sleep(env.clock, FALSE_START_MS).then(() => true);
  let ready: boolean;
  if (rule === "kafka") ready = await servesKafka(env, at(KAFKA_PORT), brokerCount);
  else if ("tcp" in rule) ready = await staysOpen(env, at(rule.tcp));
  else if ("http" in rule) ready = await servesHttp(at(rule.http), rule.path ?? "/");
  else ready = (await site.logTail(node, LOG_LINES)).some((line) => new RegExp(rule.log).test(line));
  if (!ready) await sleep(env.clock, RETRY_MS);
  return ready;
}

/** Asking for the coordinators also makes Kafka create its internal topics, which is slow, before any fault. */
async function servesKafka(env: Env, address: Address, brokerCount: number): Promise<boolean> {
  const ready = await askBroker(env, address, ANSWER_TIMEOUT_MS, async (broker) => {
    if ((await broker.call("Metadata", 4, { topics: [] })).brokers.length < brokerCount) return false;
    const answers = await Promise.all(
      [0, 1].map((keyType) => broker.call("FindCoordinator", 1, { key: "weirtest", keyType })),
    );
    return answers.every(({ errorCode }) => errorCode !== CODE.COORDINATOR_NOT_AVAILABLE);
  });
  return ready === true;
}

/** A relay accepts a connection even when nothing listens behind it, and then closes it. */
async function staysOpen(env: Env, address: Address): Promise<boolean> {
  const connection = await env.net.connect(address, ANSWER_TIMEOUT_MS).catch(ignore);
  if (!connection) return false;
  let greeted = false;
  let closed = false;
  connection.handle({
    data() {
      greeted = true;
    },
    close() {
      closed = true;
    },
  });
  await sleep(env.clock, STAYS_OPEN_MS);
  const isServed = greeted || !closed;
  connection.destroy();
  return isServed;
}

async function servesHttp(address: Address, path: string): Promise<boolean> {
  try {
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const response = await fetch(`http://${formatAddress(address)}${path}`, { signal, redirect: "manual" });
    await response.body?.cancel();
    return response.ok;
  } catch {
    return false;
  }
}
