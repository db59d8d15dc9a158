import type { ORDERING_ANOMALIES } from "./ordering/part.js";
import type { PIPELINE_ANOMALIES } from "./pipeline/part.js";
import type { QUEUE_ANOMALIES } from "./queue/part.js";

/** The anomalies of the built-in workloads. */
export type AnomalyName = keyof (typeof QUEUE_ANOMALIES & typeof PIPELINE_ANOMALIES & typeof ORDERING_ANOMALIES);
