import { type Datum, type Fields, isAbsent, isFields, isList, toJsonText } from "../../src/history/datum.js";
import { textOf } from "../story/faults.js";
import { type Item, type Notation, polled } from "../story/operations.js";
import { counted } from "../words.js";

const MAX_QUOTED_RECORDS = 4;

export const QUEUE_NOTATION: Notation = {
  steps({ value }, cited) {
    const citedKeys = cited?.map(({ key }) => String(key));
    return stepsOf(value)?.map((step) => phraseOf(step, citedKeys));
  },
  field: (name, field) =>
    name === "offset-commit" && isFields(field) ? `commit offsets ${toJsonText(field.offsets ?? null)}` : undefined,
  legend: (phrases) =>
    phrases.some((phrase) => phrase.startsWith("poll → key")) ? "records read are value@offset" : undefined,
  items: itemsOf,
};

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

function itemsOf({ f, value }: Fields): Item[] {
  const steps = stepsOf(value);
  if (steps === undefined)
    return (f === "assign" || f === "subscribe") && isList(value) ? value.map((key) => [key]) : [];
  return steps.flatMap(([kind, target, sent]): Item[] => {
    if (kind === "send") return [[target, isList(sent) ? sent[1] : sent]];
    return isFields(target) ? polled(target).flatMap(([key, pairs]) => pairs.map(([, read]): Item => [key, read])) : [];
  });
}
