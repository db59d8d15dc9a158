/** By workload, the partitions of each topic. Topic PREFIX-N holds the keys from N times as many, in order. */
export const KEYS_PER_TOPIC = { queue: 2, abort: 1 } as const;
