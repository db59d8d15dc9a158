import { UserError } from "../src/env/errors.js";
import { ANOMALY_NAMES, type AnomalyName } from "./catalogue.js";

/** The anomalies that a model allows, each with the reason. */
type Model = { readonly [name in AnomalyName]?: string };

const INTERLEAVED = "Kafka appends each record as it arrives, so concurrent transactions interleave.";
const UNORDERED = "The model does not promise that transactions fall in the order of a process or of real time.";
const UNCOMMITTED = "A read_uncommitted consumer sees records as they are appended, whatever becomes of them.";
const REPEATED = "At-least-once delivery may repeat a record.";

const UNLINKED = "Kafka orders the records of each partition, and a consumer interleaves partitions as it likes.";

/** What no model rules out. */
const UNPROMISED: Model = {
  "fifo-across-partitions": UNLINKED,
  "causal-across-partitions": UNLINKED,
  "total-across-partitions": UNLINKED,
  "lost-update-by-wall-clock":
    "Wall-clock stamps follow causality only if writers wait out all of their clocks' error.",
  "G0-process": UNORDERED,
  "G0-realtime": UNORDERED,
  "G1c-process": UNORDERED,
  "G1c-realtime": UNORDERED,
};

const KAFKA: Model = {
  ...UNPROMISED,
  G0: INTERLEAVED,
  G1c: INTERLEAVED,
  "int-send-skip": INTERLEAVED,
  G1b: "A Kafka poll may end at any record, even in the middle of a committed transaction.",
};

export const MODELS = {
  kafka: KAFKA,
  "read-uncommitted": {
    ...KAFKA,
    G1a: UNCOMMITTED,
    "precommitted-read": UNCOMMITTED,
    "G1c-wr": UNCOMMITTED,
    "torn-transaction": UNCOMMITTED,
  },
  "at-least-once": {
    ...KAFKA,
    duplicate: REPEATED,
    "nonmonotonic-poll": REPEATED,
    "int-nonmonotonic-poll": REPEATED,
    "duplicate-output": REPEATED,
    "repeated-window": REPEATED,
  },
  "at-most-once": { ...KAFKA, "missing-output": "At-most-once processing may lose a result." },
  "read-committed": { ...UNPROMISED, "int-send-skip": "Interleaving is harmless as long as it makes no cycle." },
} satisfies Record<string, Model>;

export type ModelName = keyof typeof MODELS;

export const MODEL_NAMES = Object.keys(MODELS) as ModelName[];

export interface CheckOptions {
  /** Defaults to the model in the history's header, and else to "kafka". */
  readonly model?: string;
  /** Anomalies to allow, or to forbid, whatever the model says. */
  readonly allow?: readonly string[];
  readonly forbid?: readonly string[];
}

/** A model with the user's changes. */
export interface Policy {
  readonly model: ModelName;
  allows(name: AnomalyName): boolean;
}

/** Throws a UserError at a name that it does not know. */
export function policyOf({ model = "kafka", allow = [], forbid = [] }: CheckOptions): Policy {
  if (!isModelName(model)) throw new UserError(`there is no model "${model}"; choose from ${MODEL_NAMES.join(", ")}`);
  for (const name of [...allow, ...forbid]) {
    if (!ANOMALY_NAMES.includes(name as AnomalyName)) {
      throw new UserError(`there is no anomaly "${name}"; choose from ${ANOMALY_NAMES.join(", ")}`);
    }
    if (allow.includes(name) && forbid.includes(name)) throw new UserError(`${name} is both allowed and forbidden`);
  }
  return { model, allows: (name) => allow.includes(name) || (name in MODELS[model] && !forbid.includes(name)) };
}

export function isModelName(name: unknown): name is ModelName {
  return MODEL_NAMES.includes(name as ModelName);
}

/** Why an anomaly that a result marks as allowed is so. */
export function whyAllowed(model: ModelName, name: AnomalyName): string {
  return (MODELS[model] as Model)[name] ?? "It was allowed by name for this check.";
}
