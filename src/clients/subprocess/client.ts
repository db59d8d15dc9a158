import { z } from "zod";
import { type Env, formatAddress } from "../../env/env.js";
import { ignore, withDeadline } from "../../env/wait.js";
import type { Client, ClientOptions, OpenClient, Partition, Rebalance } from "../client.js";
import type { Driver } from "./driver.js";

/** A driver keeps its own deadlines. This much later, even on a starved machine, it has hung. */
const HUNG_AFTER_MS = 120_000;
const CLOSE_TIMEOUT_MS = 2000;
const FENCED = /fenced|InvalidProducerEpoch|INVALID_PRODUCER_EPOCH/i;

const partition = z.object({ topic: z.string(), partition: z.int() });
const offset = z.int().nonnegative();
const RESULTS = {
  none: z.unknown().transform(ignore),
  offset: offset.nullish().transform((first) => first ?? null),
  partitions: z.array(partition),
  offsets: z.array(partition.extend({ offset })),
  fetched: z.array(partition.extend({ records: z.array(z.object({ offset, value: z.string() })) })),
};

/** Clients that live in a driver's process. */
export function subprocessClients(driver: Driver): OpenClient {
  let opened = 0;
  return (env, options) => subprocessClient(driver, ++opened, env, options);
}

function subprocessClient(driver: Driver, client: number, { clock }: Env, options: ClientOptions): Client {
  const rebalances: Rebalance[] = [];
  let opening: Promise<void> | undefined;
  let begunAtMs: number | undefined;

  async function exchange<T>(call: string, fields: object, shape: z.ZodType<T>): Promise<T> {
    const limitMs = HUNG_AFTER_MS + 2 * options.callTimeoutMs;
    const cancel = clock.after(limitMs, () => driver.break(`did not answer ${call} within ${limitMs / 1000} s`));
    const reply = await driver.request({ client, call, ...fields });
    cancel();
    rebalances.push(...(reply.rebalances ?? []));
    if (typeof reply.error === "string") {
      if (call === "open") return halt(`could not open a client: ${reply.error}`);
      throw new Error(explained(reply.error));
    }
    const result = shape.safeParse(reply.result);
    return result.success ? result.data : halt(`gave a wrong result for ${call}: ${z.prettifyError(result.error)}`);
  }

  function halt(what: string): Promise<never> {
    driver.break(what);
    return new Promise(ignore);
  }

  async function call<T>(name: string, fields: object, shape: z.ZodType<T>): Promise<T> {
    const { bug: _bug, bootstrap, ...rest } = options;
    opening ??= exchange("open", { options: { ...rest, bootstrap: bootstrap.map(formatAddress) } }, RESULTS.none);
    await opening;
    return exchange(name, fields, shape);
  }

  /** Kafka ends a transaction that ran out of time by raising the epoch, as it does for a second producer. */
  function explained(error: string): string {
    const ageMs = Math.round(clock.monotonicMs() - (begunAtMs ?? Number.POSITIVE_INFINITY));
    if (!FENCED.test(error) || ageMs < options.transactionTimeoutMs) return error;
    const age = `the transaction was ${ageMs} ms old, past its time-out of ${options.transactionTimeoutMs} ms`;
    return `probably a transaction time-out, which Kafka reports as fencing (KIP-588): ${age}: ${error}`;
  }

  const order = (name: string, fields: object = {}): Promise<void> => call(name, fields, RESULTS.none);
  const bare = ({ topic, partition }: Partition): Partition => ({ topic, partition });

  return {
    createTopic: (topic, partitionCount) => order("createTopic", { topic, partitionCount }),
    send: (to, values) => call("send", { ...bare(to), values }, RESULTS.offset),
    async begin() {
      begunAtMs = undefined;
      await order("begin");
      begunAtMs = clock.monotonicMs();
    },
    sendOffsets: (offsets) => order("sendOffsets", { offsets }),
    commit: () => order("commit"),
    abort: () => order("abort"),
    assign: (partitions, fromStart) => order("assign", { partitions: partitions.map(bare), fromStart }),
    subscribe: (topics) => order("subscribe", { topics }),
    seek: (offsets) => order("seek", { offsets }),
    poll: async (waitMs) =>
      (await call("poll", { waitMs }, RESULTS.fetched)).filter(({ records }) => records.length > 0),
    takeRebalances: () => rebalances.splice(0),
    unread: () => call("unread", {}, RESULTS.partitions),
    commitOffsets: (offsets) => order("commitOffsets", { offsets }),
    committedOffsets: (partitions) => call("committedOffsets", { partitions: partitions.map(bare) }, RESULTS.offsets),
    // A client's close can block for ever (KAFKA-17734), so the run waits a moment and goes on.
    async close() {
      if (!opening) return;
      await withDeadline(clock, CLOSE_TIMEOUT_MS, "close", driver.request({ client, call: "close" })).catch(ignore);
    },
  };
}
