import type { RecordFact } from "../../checkers/result.js";
import { type Fields, isFields, isList, toJsonText } from "../../src/history/datum.js";
import { textOf } from "../story/faults.js";
import { type Item, type Notation, polled } from "../story/operations.js";

export const PIPELINE_NOTATION: Notation = { steps: stepsOf, items: itemsOf };

function stepsOf({ f, value }: Fields, cited: readonly RecordFact[] | undefined): string[] | undefined {
  if (f === "send" && isList(value)) {
    const ids = cited?.map((record) => isFields(record.value) && record.value.id);
    const inputs = value.filter(isList).map(([id, key, amount]) => ({
      isCited: ids?.includes(id as number),
      text: `send input ${textOf(id)} to key ${textOf(key)}, amount ${textOf(amount)}`,
    }));
    return citedAmong(inputs, "input");
  }
  if ((f !== "read-input" && f !== "read-output") || !isFields(value)) return undefined;
  const records = polled(value).flatMap(([partition, pairs]) =>
    pairs.map(([offset, record = null]) => ({
      isCited: cited?.some((each) => String(each.key) === partition && each.offset === offset),
      text: `${f} → partition ${partition}, offset ${textOf(offset)}: ${toJsonText(record)}`,
    })),
  );
  return records.length > 0 ? citedAmong(records, "record") : [`${f} → nothing`];
}

function citedAmong(items: readonly { isCited: boolean | undefined; text: string }[], noun: string): string[] {
  const cited = items.filter(({ isCited }) => isCited).map(({ text }) => text);
  if (cited.length === 0) return items.map(({ text }) => text);
  return cited.length < items.length ? [...cited, `and other ${noun}s`] : cited;
}

/** An input's value is its id. */
function itemsOf({ f, value }: Fields): Item[] {
  if (f === "send") return isList(value) ? value.filter(isList).map(([id, key]) => [key, id]) : [];
  if (!isFields(value)) return [];
  return polled(value).flatMap(([, pairs]) =>
    pairs.flatMap(([, record]): Item[] => {
      if (!isFields(record)) return [[null, record]];
      return (isList(record.ids) ? record.ids : [record.id ?? null]).map((id) => [record.key, id]);
    }),
  );
}
