/** The ordering workload's verdict, as the terminal and the page both tell it. */

import type { AnomalyName } from "../../checkers/anomaly-name.js";
import type { OrderingSummary } from "../../checkers/ordering/summary.js";
import type { Result } from "../../checkers/result.js";
import { counted, duration, number } from "../words.js";

export const ORDERS = [
  ["fifo", "FIFO", "Each sender's messages arrive in the order sent."],
  ["causal", "Causal", "A message arrives after all that its sender had sent or received."],
  ["total", "Total", "All peers receive the messages in one order."],
] as const;

export const SCOPES = [
  ["inPartition", "in a partition", "in-partition"],
  ["acrossPartitions", "across partitions", "across-partitions"],
] as const;

/** The anomalies that this workload is run to see, though the model allows them. */
export function counterExamples({ anomalies }: Result): AnomalyName[] {
  const orders = SCOPES.flatMap(([, , suffix]) => ORDERS.map(([order]) => `${order}-${suffix}` as const));
  return [...orders, "lost-update-by-wall-clock" as const].filter((name) => anomalies[name]?.allowed);
}

export function registerSentences({ register }: OrderingSummary): string[] {
  const { readings, lostByWallClock, lostByLamportClock, readingsWithSiblings, mostSiblings } = register;
  const { largestSkewMs, clockBoundMs } = register;
  const waiting = clockBoundMs === null ? "did not wait" : `waited out ${duration(clockBoundMs)}`;
  const most = readingsWithSiblings > 0 ? `, at most ${number(mostSiblings)} at once` : "";
  return [
    `In the register, wall-clock stamps lost ${counted(lostByWallClock, "update")} and Lamport stamps lost ${number(lostByLamportClock)}.`,
    `Vector clocks showed concurrent writes in ${number(readingsWithSiblings)} of ${counted(readings, "reading")}${most}.`,
    `The largest clock skew was ${duration(largestSkewMs)}, and writers ${waiting}.`,
  ];
}
