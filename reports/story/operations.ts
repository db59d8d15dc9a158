/** An operation of any workload in a line of text, and the keys and values by which a search finds it. */

import type { RecordFact } from "../../checkers/result.js";
import { type Datum, entriesOf, type Fields, isAbsent, isFields, isList, toJsonText } from "../../src/history/datum.js";
import { clipped, counted, number } from "../words.js";
import { textOf } from "./faults.js";

const MAX_TEXT = 400;
const MAX_STEPS = 12;
const MAX_QUOTED_RECORDS = 4;
const ENVELOPE = new Set(["index", "time", "type", "process", "f", "value"]);

/** A phrase for each step, then one for each further field. Given `cited`, a long read is quoted only where it matters. */
export function phrasesOf(event: Fields, cited?: readonly RecordFact[]): string[] {
  const all = bodyOf(event, cited);
  const phrases = all.length > MAX_STEPS ? [...all.slice(0, MAX_STEPS), `${number(all.length - MAX_STEPS)} more`] : all;
  for (const [name, field] of entriesOf(event)) {
    if (!ENVELOPE.has(name) && !isAbsent(field)) phrases.push(fieldPhrase(name, field));
  }
  return phrases.filter((phrase) => phrase !== "").map((phrase) => clipped(phrase, MAX_TEXT));
}

function bodyOf({ f, value }: Fields, cited: readonly RecordFact[] | undefined): string[] {
  const steps = stepsOf(value);
  if (steps)
    return steps.map((step) =>
      phraseOf(
        step,
        cited?.map(({ key }) => String(key)),
      ),
    );
  if (f === "send" && isList(value)) {
    const ids = cited?.map((record) => isFields(record.value) && record.value.id);
    const inputs = value.filter(isList).map(([id, key, amount]) => ({
      isCited: ids?.includes(id as number),
      text: `send input ${textOf(id)} to key ${textOf(key)}, amount ${textOf(amount)}`,
    }));
    return citedAmong(inputs, "input");
  }
  if ((f === "read-input" || f === "read-output") && isFields(value)) {
    const records = polled(value).flatMap(([partition, pairs]) =>
      pairs.map(([offset, record = null]) => ({
        isCited: cited?.some((each) => String(each.key) === partition && each.offset === offset),
        text: `${f} → partition ${partition}, offset ${textOf(offset)}: ${toJsonText(record)}`,
      })),
    );
    return records.length > 0 ? citedAmong(records, "record") : [`${f} → nothing`];
  }
  return [isAbsent(value) ? textOf(f) : `${textOf(f)} ${toJsonText(value)}`];
}

function citedAmong(items: readonly { isCited: boolean | undefined; text: string }[], noun: string): string[] {
  const cited = items.filter(({ isCited }) => isCited).map(({ text }) => text);
  if (cited.length === 0) return items.map(({ text }) => text);
  return cited.length < items.length ? [...cited, `and other ${noun}s`] : cited;
}

function fieldPhrase(name: string, field: Datum): string {
  if (name === "abort?") return field === true ? "meant to abort" : "";
  if (field === true) return name.replace(/\?$/, "").replaceAll("-", " ");
  if (isList(field) && field.length === 0) return "";
  if (name === "offset-commit" && isFields(field)) return `commit offsets ${toJsonText(field.offsets ?? null)}`;
  return `${name}: ${typeof field === "string" ? field : toJsonText(field)}`;
}

type Step = readonly Datum[];

function stepsOf(value: Datum | undefined): readonly Step[] | undefined {
  const isStep = (step: Datum): step is Step => isList(step) && (step[0] === "send" || step[0] === "poll");
  return isList(value) && value.length > 0 && value.every(isStep) ? value : undefined;
}

function phraseOf([kind, target, sent]: Step, citedKeys: readonly string[] | undefined): string {
  if (kind === "send") {
    const [offset, value] = isList(sent) ? sent : [null, sent];
    return `send ${textOf(value)} to key ${textOf(target)}${isAbsent(offset) ? "" : ` → offset ${textOf(offset)}`}`;
  }
  if (!isFields(target)) return "poll";
  const all = polled(target);
  const isLong = all.reduce((sum, [, pairs]) => sum + pairs.length, 0) > MAX_QUOTED_RECORDS;
  const ofCitedKeys = all.filter(([key]) => isLong && citedKeys?.includes(key));
  const shown = ofCitedKeys.length > 0 ? ofCitedKeys : all;
  const parts = shown.map(([key, pairs]) => {
    const quote = ([offset, value]: Step) => `${textOf(value)}@${textOf(offset)}`;
    const quoted =
      pairs.length <= MAX_QUOTED_RECORDS || citedKeys
        ? pairs.map(quote)
        : [quote(pairs[0]), "…", quote(pairs[pairs.length - 1]), `(${counted(pairs.length, "record")})`];
    return `key ${key}: ${quoted.join(" ")}`;
  });
  if (shown.length < all.length) parts.push("…");
  return `poll → ${parts.join("; ") || "nothing"}`;
}

function polled(result: Fields): [key: string, pairs: Step[]][] {
  return entriesOf(result).flatMap(([key, pairs]) =>
    isList(pairs) && pairs.length > 0 ? [[key, pairs.filter(isList)] as [string, Step[]]] : [],
  );
}

/** By key, the values that the operation sent or read. */
export function recordsOf(event: Fields): Map<string, string[]> {
  const byKey = new Map<string, string[]>();
  function add(key: Datum | undefined, value?: Datum): void {
    const values = byKey.get(textOf(key)) ?? [];
    if (!isAbsent(value)) values.push(textOf(value));
    byKey.set(textOf(key), values);
  }
  const steps = stepsOf(event.value);
  for (const [kind, target, sent] of steps ?? []) {
    if (kind === "send") add(target, isList(sent) ? sent[1] : sent);
    else if (isFields(target))
      for (const [key, pairs] of polled(target)) for (const [, value] of pairs) add(key, value);
  }
  if (steps === undefined) for (const [key, value] of itemsOf(event)) add(key, value);
  return byKey;
}

/** The keys and values of an operation that has no steps. An input's or a message's value is its id. */
function itemsOf({ f, value }: Fields): [key: Datum | undefined, value?: Datum][] {
  const items = isList(value) ? value : [];
  if (f === "assign" || f === "subscribe") return items.map((key) => [key]);
  if (f === "send") return items.filter(isList).map(([id, key]) => [key, id]);
  if (f === "receive") return items.map((id) => [null, id]);
  if (!isFields(value)) return [];
  if (f === "broadcast") return [[value.partition, value.id]];
  return polled(value).flatMap(([, pairs]) =>
    pairs.flatMap(([, record]): [Datum | undefined, Datum][] => {
      if (!isFields(record)) return [[null, record]];
      return (isList(record.ids) ? record.ids : [record.id ?? null]).map((id) => [record.key, id]);
    }),
  );
}
