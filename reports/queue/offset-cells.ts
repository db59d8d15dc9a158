/** What an offset grid holds: its columns of offsets, its rows of witnesses, and what each saw at each. */

import { messagesSentBy, type QueueFacts, recordsReadBy } from "../../checkers/queue/facts.js";
import { recordAt } from "../../checkers/queue/log-order.js";
import { show } from "../../src/history/datum.js";
import { NONE } from "../../src/history/store/columns.js";
import { OK } from "../../src/history/timeline.js";
import { firstWhere } from "../story/axis.js";
import type { Proof } from "../story/story.js";

/** Records that an example cites only as landmarks. */
export const BYSTANDERS = new Set(["delivered", "before", "proof of commit", "delivered beyond it", "sent first"]);

interface Row {
  readonly label: string;
  readonly detail: string;
  readonly records: readonly number[];
  /** Whether the row ought to have something at this offset. */
  owes(offset: number): boolean;
}

interface Column {
  readonly offset: number;
  /** Known records between the column before and this one are left out. */
  readonly followsBreak: boolean;
  /** Those that are known to be at the offset. */
  readonly records: readonly number[];
  readonly blame: string | undefined;
}

export interface Cell {
  readonly text: string;
  readonly state: "empty" | "plain" | "wrong" | "hole";
}

export function cellOf({ records, messages }: QueueFacts, row: Row, offset: number, { example }: Proof): Cell {
  const here = [...new Set(row.records.filter((record) => records.offset[record] === offset))];
  if (here.length === 0) return row.owes(offset) ? { text: "✕", state: "hole" } : { text: "", state: "empty" };
  const values = here.map((record) => show(messages.value(records.message[record])));
  const cited = example.records?.map(({ value }) => show(value)).find((value) => values.includes(value));
  const text = values.length > 2 ? `${cited ?? values[0]} +${values.length - 1}` : values.join(" / ");
  return { text, state: here.length > 1 ? "wrong" : "plain" };
}

export function columnsOf({ log, records }: QueueFacts, key: number, { example }: Proof, count: number): Column[] {
  const cited = (example.records ?? []).filter((record) => record.key === example.key);
  const [first, end] = [log.keyStart[key], log.keyStart[key + 1]];
  const offsetAt = (slot: number) => records.offset[recordAt(log, slot)];
  // Where there is no room for all, the accused come before the landmarks.
  const centres = cited
    .toSorted((a, b) => Number(BYSTANDERS.has(a.role)) - Number(BYSTANDERS.has(b.role)))
    .flatMap(({ offset }) => (offset === null ? [] : [firstWhere(first, end, (slot) => offsetAt(slot) >= offset)]));
  const slots = new Set<number>();
  for (let reach = 0; reach < count && slots.size < count; reach++) {
    for (const slot of centres.flatMap((centre) => [centre - reach, centre + reach])) {
      if (slot >= first && slot < end && slots.size < count) slots.add(slot);
    }
  }
  return [...slots]
    .sort((a, b) => a - b)
    .map((slot, index) => ({
      offset: offsetAt(slot),
      followsBreak: index > 0 && !slots.has(slot - 1),
      records: [...log.records.subarray(log.slotStart[slot], log.slotStart[slot + 1])],
      blame: blameOf(
        cited.filter(({ offset }) => offset === offsetAt(slot)).map(({ role }) => role),
        cited.length,
      ),
    }));
}

function blameOf(roles: readonly string[], citedCount: number): string | undefined {
  if (roles.includes("second")) return "conflict";
  // With no skipped record between them, the read after is the one that went back.
  if (roles.includes("after")) return citedCount === 2 ? "went back" : undefined;
  return roles.find((role) => !BYSTANDERS.has(role))?.replace("sent second", "sent later");
}

export function rowsOf(facts: QueueFacts, key: number, { example, ops }: Proof, columns: readonly Column[]): Row[] {
  const { messages, records, deliveredBy, deliveredAs, isCommitted } = facts;
  const known = columns.flatMap((column) => column.records);
  const offsets = new Set(columns.map(({ offset }) => offset));
  const isOfKey = (record: number) => record !== NONE && messages.key[records.message[record]] === key;
  const isShown = (record: number) => offsets.has(records.offset[record]);
  const isCited = (record: number) => example.records?.some(({ offset }) => offset === records.offset[record]);
  const committed = known.filter((record) => {
    const message = records.message[record];
    return messages.reported[message] === record && isCommitted[messages.sender[message]] === 1;
  });
  const committedAt = (offset: number) => committed.filter((record) => records.offset[record] === offset);
  const readBy = (op: number) => [...recordsReadBy(facts, op)].filter(isOfKey);
  const never = () => false;

  const rows: Row[] = [{ label: "Committed", detail: "as producers were told", records: committed, owes: never }];
  /** Where the same consumer had got to, in an operation that the example cites before. */
  let reached: { process: number; offset: number } | undefined;
  for (const [index, op] of ops.entries()) {
    const { role, process, line, outcome } = example.operations[index];
    if (ops.indexOf(op) < index) continue;
    const detail = `${role}, line ${line}${outcome === "ok" ? "" : `, ${outcome}`}`;
    const sent = [...messagesSentBy(facts, op)].map((message) => messages.reported[message]).filter(isOfKey);
    if (sent.some(isCited)) rows.push({ label: `Process ${process} sent`, detail, records: sent, owes: never });
    const read = readBy(op);
    if (read.some(isCited)) {
      const isContinued = role === "poll" && reached?.process === facts.ops.process[op];
      const from = isContinued && reached ? reached.offset : records.offset[read[0]];
      const to = records.offset[read[read.length - 1]];
      const owes = (offset: number) => offset > from && offset < to;
      rows.push({ label: `Process ${process} read`, detail, records: read.filter(isShown), owes });
      reached = { process: facts.ops.process[op], offset: to };
    }
    if (role !== "end of the final read") continue;
    const found: number[] = [];
    for (let poll = op; poll !== NONE && poll >= ops[index - 1]; poll = facts.ops.previous[poll]) {
      if (facts.ops.outcome[poll] === OK) found.push(...readBy(poll).filter(isShown));
    }
    const owes = (offset: number) => committedAt(offset).length > 0 || offset === example.records?.[0].offset;
    const label = `Final read${example.via === undefined ? "" : ` through ${example.via}`}`;
    rows.push({ label, detail: `process ${process}`, records: found, owes });
  }
  rows.push({
    label: "Delivered",
    detail: "to any consumer, at any time",
    records: known.filter((record) => deliveredBy[record] !== NONE),
    owes: (offset) => committedAt(offset).some((record) => deliveredAs[records.message[record]] === NONE),
  });
  return rows;
}
