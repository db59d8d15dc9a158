/** A checker as a plug-in would write it: every read of the accounts must add up to the total. */

import { act, header, history } from "./script.js";

export const BANK = {
  anomalies: {
    "wrong-total": { title: "Wrong total", unit: "read", guarantee: "Money is neither made nor lost." },
    overdraft: {
      title: "Overdraft",
      unit: "read",
      guarantee: "No balance is negative.",
      allowedBy: { kafka: "Banks lend." },
    },
  },
  check({ options, operations }) {
    const reads = operations.filter(({ f, outcome }) => f === "read" && outcome === "ok");
    const findings = reads.flatMap((read) => {
      const balances = read.completed.value;
      const sum = balances.reduce((a, b) => a + b);
      const finding = (anomaly, sentence) => ({ anomaly, sentence, operations: [["reader", read]] });
      return [
        ...(balances.some((balance) => balance < 0) ? [finding("overdraft", "A balance is negative.")] : []),
        ...(sum === options.total ? [] : [finding("wrong-total", `The accounts hold ${sum}.`)]),
      ];
    });
    return {
      findings,
      checks: [{ name: "Totals", judged: reads.length, unit: "read" }],
      summary: { reads: reads.length },
    };
  },
};

export const transfer = (type = "ok") => act(0, "transfer", { value: 1 }, { type });
export const read = (...balances) => act(1, "read", {}, { value: balances });

export function bankHistory(...operations) {
  const end = { type: "info", process: "nemesis", f: "end-run" };
  return history(header({ workload: "bank", options: { total: 10 } }), operations, end);
}
