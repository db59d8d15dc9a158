import type { Datum } from "../../src/history/datum.js";
import type { Timeline } from "../../src/history/timeline.js";

/** The checker's time for each message grows with the square of the peers, and with the partitions. */
export const MAX_PEERS = 32;
export const MAX_PARTITIONS = 32;

/** An ordering history in columns. Messages are numbered in the order in which their broadcasts were invoked. */
export interface OrderingHistory extends Timeline {
  readonly peerCount: number;
  readonly partitionCount: number;
  readonly messages: {
    readonly count: number;
    readonly id: Float64Array;
    readonly sender: Int32Array;
    readonly partition: Int32Array;
    readonly op: Int32Array;
  };
  /** Every send and delivery, in an order that agrees with causality. A broadcast that failed is not among them. */
  readonly steps: {
    readonly count: number;
    readonly peer: Int32Array;
    readonly message: Int32Array;
    readonly op: Int32Array;
    readonly isSend: Int32Array;
  };
  /** By message, the step that sent it, or NONE. */
  readonly sentAt: Int32Array;
  /** By peer and then by message, the step that first delivered it, or NONE. */
  readonly deliveredAt: readonly Int32Array[];
  /** What each peer's register held after a receive. */
  readonly readings: readonly Reading[];
  /** Deliveries of something that nobody had sent. */
  readonly strays: readonly { readonly op: number; readonly peer: number; readonly value: Datum }[];
  /** By peer, its end-receiving if that was `ok` or `fail`, or else NONE. */
  readonly endOf: Int32Array;
}

/** A message here is NONE if the register named one that nobody had sent. */
export interface Reading {
  readonly op: number;
  readonly peer: number;
  /** How many steps came before it. */
  readonly after: number;
  readonly wall: number;
  readonly lamport: number;
  readonly siblings: readonly number[];
}
