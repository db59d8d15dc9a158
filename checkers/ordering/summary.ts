/** Which orders held over all the pairs of messages in a scope. */
export interface OrdersHeld {
  readonly fifo: boolean;
  readonly causal: boolean;
  readonly total: boolean;
}

export interface OrderingSummary {
  readonly delivery: "direct" | "causal";
  readonly inPartition: OrdersHeld;
  readonly acrossPartitions: OrdersHeld;
  readonly register: {
    readonly readings: number;
    /** Causally later updates that some replica was seen to lose. */
    readonly lostByWallClock: number;
    readonly lostByLamportClock: number;
    /** Readings at which vector clocks showed concurrent writes, and the most that one showed. */
    readonly readingsWithSiblings: number;
    readonly mostSiblings: number;
    readonly largestSkewMs: number;
    /** The uncertainty that writers waited out, or null if they did not wait. */
    readonly clockBoundMs: number | null;
  };
}
