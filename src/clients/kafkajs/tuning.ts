import type { ClientSettings } from "../client.js";

/** What `--client-set` can change in kafkajs, which would itself pass over a name that it does not know. */
export interface Tuning {
  /** Options of its `Cluster`. */
  readonly cluster: Record<string, number>;
  readonly retry: Record<string, number>;
  /** As a batch's attributes number the codecs. */
  readonly compression: number;
}

const CODEC_KEY = "compression.type";
const CLUSTER_SETTINGS = ["connectionTimeout", "maxInFlightRequests", "metadataMaxAge"];
const RETRY_SETTINGS = ["factor", "initialRetryTime", "maxRetryTime", "multiplier", "retries"];
const KEYS = [CODEC_KEY, ...CLUSTER_SETTINGS, ...RETRY_SETTINGS.map((name) => `retry.${name}`)];
/** kafkajs ships no other. */
const CODECS = ["none", "gzip"];

export function objectionTo({ set = {}, idempotence }: ClientSettings): string | undefined {
  for (const [key, value] of Object.entries(set)) {
    if (!KEYS.includes(key)) return `there is no setting ${key}; it has ${KEYS.join(", ")}`;
    if (key === CODEC_KEY && !CODECS.includes(value)) return `${key} must be ${CODECS.join(" or ")}`;
    if (key !== CODEC_KEY && !/^\d+(\.\d+)?$/.test(value)) return `${key} must be a number`;
  }
  if (idempotence && Number(set["retry.retries"]) < 1) return "an idempotent producer needs retry.retries of 1 or more";
  return undefined;
}

/** Passes over another library's settings, since weirtest looks at a cluster through kafkajs whatever client it tests. */
export function tuningOf({ set = {} }: ClientSettings): Tuning {
  const numbers = (names: readonly string[], prefix: string): Record<string, number> =>
    Object.fromEntries(names.filter((name) => prefix + name in set).map((name) => [name, Number(set[prefix + name])]));
  const compression = Math.max(0, CODECS.indexOf(set[CODEC_KEY]));
  return { cluster: numbers(CLUSTER_SETTINGS, ""), retry: numbers(RETRY_SETTINGS, "retry."), compression };
}
