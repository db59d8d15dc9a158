/** An operation of any workload in a line of text, and the keys and values by which a search finds it. */

import { type Datum, entriesOf, type Fields, isAbsent, isFields, isList, toJsonText } from "../../src/history/datum.js";
import { clipped, counted } from "../words.js";
import { textOf } from "./faults.js";

const MAX_TEXT = 400;
const MAX_STEPS = 12;
const MAX_QUOTED_RECORDS = 4;
const ENVELOPE = new Set(["index", "time", "type", "process", "f", "value"]);

/** One phrase for each step, and then one for each further field, such as the error. */
export function phrasesOf(event: Fields, isAbridged = false): string[] {
  const { f, value } = event;
  const steps = stepsOf(value);
  const phrases = steps?.slice(0, MAX_STEPS).map((step) => phraseOf(step, isAbridged)) ?? [
    isAbsent(value) ? textOf(f) : `${textOf(f)} ${toJsonText(value)}`,
  ];
  if (steps && steps.length > MAX_STEPS) phrases.push(counted(steps.length - MAX_STEPS, "more step"));
  for (const [name, field] of entriesOf(event)) {
    if (!ENVELOPE.has(name) && !isAbsent(field)) phrases.push(fieldPhrase(name, field));
  }
  return phrases.filter((phrase) => phrase !== "").map((phrase) => clipped(phrase, MAX_TEXT));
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

function phraseOf([kind, target, sent]: Step, isAbridged: boolean): string {
  if (kind === "send") {
    const [offset, value] = isList(sent) ? sent : [null, sent];
    return `send ${textOf(value)} to key ${textOf(target)}${isAbsent(offset) ? "" : ` → offset ${textOf(offset)}`}`;
  }
  if (!isFields(target)) return "poll";
  const parts = polled(target).map(([key, pairs]) => {
    const quote = ([offset, value]: Step) => `${textOf(value)}@${textOf(offset)}`;
    const quoted =
      pairs.length <= MAX_QUOTED_RECORDS || isAbridged
        ? pairs.map(quote)
        : [quote(pairs[0]), "…", quote(pairs[pairs.length - 1]), `(${counted(pairs.length, "record")})`];
    return `key ${key}: ${quoted.join(" ")}`;
  });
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
  function search(datum: Datum | undefined): void {
    if (isList(datum)) datum.forEach(search);
    else if (isFields(datum) && !isAbsent(datum.key)) add(datum.key, datum.id ?? datum.value);
    else if (isFields(datum)) Object.values(datum).forEach(search);
  }

  const steps = stepsOf(event.value);
  for (const [kind, target, sent] of steps ?? []) {
    if (kind === "send") add(target, isList(sent) ? sent[1] : sent);
    else if (isFields(target))
      for (const [key, pairs] of polled(target)) for (const [, value] of pairs) add(key, value);
  }
  const namesKeys = event.f === "assign" || event.f === "subscribe";
  if (namesKeys && isList(event.value)) for (const key of event.value) add(key);
  else if (steps === undefined) search(event.value);
  return byKey;
}
