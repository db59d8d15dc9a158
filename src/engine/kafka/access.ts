import { type ClientOptions, SAFE_SETTINGS } from "../../clients/client.js";
import { errorCodeOf } from "../../clients/kafkajs/internals.js";
import type { Link, Links } from "../../clients/kafkajs/link.js";
import type { Env } from "../../env/env.js";
import { sleep } from "../../env/wait.js";
import { CODE } from "../../wire/error-codes.js";
import type { KafkaAccess } from "../config.js";

export const RETRY_MS = 100;

/** The transaction is over, and no retry will bring it back. */
const FINAL_CODES: readonly (number | undefined)[] = [
  CODE.OUT_OF_ORDER_SEQUENCE_NUMBER,
  CODE.INVALID_PRODUCER_EPOCH,
  CODE.INVALID_TXN_STATE,
  CODE.INVALID_PRODUCER_ID_MAPPING,
  CODE.INVALID_TRANSACTION_TIMEOUT,
  CODE.PRODUCER_FENCED,
];

export function clientOptions({ brokers }: KafkaAccess, clientId: string): ClientOptions {
  const bootstrap = brokers.map(({ advertised }) => advertised);
  return { ...SAFE_SETTINGS, callTimeoutMs: 2000, bootstrap, clientId, groupId: clientId };
}

export function isFinal(error: unknown): boolean {
  return FINAL_CODES.includes(errorCodeOf(error));
}

/** Repeats a request that is safe to repeat, until it works, is refused for good, or the attempt's `Env` closes. */
export async function insist<T>(env: Env, links: Links, what: string, work: (link: Link) => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await links.use(what, work);
    } catch (error) {
      if (isFinal(error)) throw error;
      await sleep(env.clock, RETRY_MS);
    }
  }
}
