import type { Operation } from "../../src/history/event.js";

/** The operations of the queue and abort workloads. */

export type SendStep = readonly ["send", key: number, value: number];
export type Step = SendStep | readonly ["poll"];

export interface StepsOperation extends Operation {
  readonly f: "send" | "poll" | "txn";
  readonly value: readonly Step[];
  readonly "abort?"?: true;
}

export interface AssignOperation extends Operation {
  readonly f: "assign" | "subscribe";
  readonly value: readonly number[];
  readonly "seek-to-beginning?"?: true;
}

export type QueueOperation = StepsOperation | AssignOperation | { readonly f: "crash" };

export type Consume = "assign" | "subscribe" | "both";

export function stepsOperation(steps: readonly Step[], abort: boolean): StepsOperation {
  const f = steps.every(([kind]) => kind === steps[0][0]) ? steps[0][0] : "txn";
  return abort ? { f, value: steps, "abort?": true } : { f, value: steps };
}

export function isAssignment({ f }: Operation): boolean {
  return f === "assign" || f === "subscribe";
}
