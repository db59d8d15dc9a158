import { UserError } from "../../env/errors.js";
import type { ClientSettings } from "../client.js";

/** What `--client-set` can change in kafkajs, which would itself pass over a name that it does not know. */
export interface Tuning {
  /** Options of its `Cluster`. */
  readonly cluster: Record<string, number>;
  readonly retry: Record<string, number>;
  /** As a batch's attributes number the codecs. */
  readonly compression: number;
}

const CLUSTER_SETTINGS = ["connectionTimeout", "maxInFlightRequests", "metadataMaxAge"];
const RETRY_SETTINGS = ["factor", "initialRetryTime", "maxRetryTime", "multiplier", "retries"];
const KEYS = ["compression.type", ...CLUSTER_SETTINGS, ...RETRY_SETTINGS.map((name) => `retry.${name}`)];
/** kafkajs ships no other. */
const CODECS = ["none", "gzip"];

export function tuningOf({ set = {} }: ClientSettings): Tuning {
  const unknown = Object.keys(set).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) throw new UserError(`there is no setting ${unknown}; it has ${KEYS.join(", ")}`);
  const compression = CODECS.indexOf(set["compression.type"] ?? "none");
  if (compression < 0) throw new UserError(`compression.type must be ${CODECS.join(" or ")}`);

  function numbers(names: readonly string[], prefix: string): Record<string, number> {
    const given = names.filter((name) => set[prefix + name] !== undefined);
    const odd = given.find((name) => !/^\d+(\.\d+)?$/.test(set[prefix + name]));
    if (odd !== undefined) throw new UserError(`${prefix}${odd} must be a number`);
    return Object.fromEntries(given.map((name) => [name, Number(set[prefix + name])]));
  }
  return { cluster: numbers(CLUSTER_SETTINGS, ""), retry: numbers(RETRY_SETTINGS, "retry."), compression };
}
