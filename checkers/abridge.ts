/** Cuts an operation's long lists and maps down to the stretches around what a finding cites. */

import { type Datum, entriesOf, type Fields, isFields, isList, toJson, toJsonText } from "../src/history/datum.js";
import type { Facts, RecordFact } from "./result.js";

/** Stands for what was cut from a list or a map, where the cuts are marked. */
export const GAP = "…";

interface Limits {
  /** Of a list or a map. Cited items are kept even beyond it. */
  readonly items: number;
  readonly characters: number;
}

const ROOMY: Limits = { items: 12, characters: 500 };
const TIGHT: Limits = { items: 6, characters: 80 };
/** An operation that is still longer than this is cut to the tight limits. */
const ROOMY_LENGTH = 3000;
const UNCITED_ITEMS = 3;
const MAX_WORDS = 60;

/** `key` is the name under which the item's list stands in a map. */
type Test = (item: Datum, key: string | undefined) => boolean;

export type Citing = Facts & { readonly sentence: string };

export function abridged(event: Fields, citing: Citing, marksGaps: boolean): { event: Fields; isCut: boolean } {
  const tests = testsFor(citing);
  function within(limits: Limits) {
    const cutter = new Cutter(tests, limits, marksGaps);
    const fields = entriesOf(event).map(([name, value]) => [name, cutter.cut(value, undefined)]);
    return { event: Object.fromEntries(fields) as Fields, isCut: cutter.hasCut };
  }
  const roomy = within(ROOMY);
  return toJsonText(roomy.event).length > ROOMY_LENGTH ? within(TIGHT) : roomy;
}

/** A finding that lists no records, such as a plug-in's, cites whatever its sentence names. */
function testsFor({ records = [], key, sentence }: Citing): Test[] {
  const ofKey = key === undefined ? [] : [named(key)];
  if (records.length > 0) return [...ofKey, ...records.flatMap(testsForRecord)];
  const words = sentence.replace(/\blines? \d+/g, "").matchAll(/"([^"]*)"|-?\d+(?:\.\d+)?|\p{L}[\p{L}\d_-]*/gu);
  const distinct = new Set(Array.from(words, ([word, quoted]) => quoted ?? word));
  return [...ofKey, ...[...distinct].slice(0, MAX_WORDS).map((word) => anywhere(named(word)))];
}

/** The shapes in which the workloads write a record. */
function testsForRecord({ key, offset, value }: RecordFact): Test[] {
  const id = isFields(value) && value.id !== undefined ? value.id : value;
  const isValue = (datum: Datum | undefined) =>
    datum === value || (isObjectLike(datum) && JSON.stringify(toJson(datum)) === JSON.stringify(value));
  const isOfKey = (name: unknown) => String(name) === String(key);
  return [
    named(key),
    (item) => item === id || (isList(item) && isFields(value) && item[0] === id),
    anywhere((item, under) => isList(item) && isOfKey(under) && item[0] === offset),
    anywhere((item, under) => isList(item) && isOfKey(under) && item[0] === offset && isValue(item[1])),
    (item) =>
      isList(item) &&
      item[0] === "send" &&
      isOfKey(item[1]) &&
      (isValue(item[2]) || (isList(item[2]) && isValue(item[2][1]))),
  ];
}

function isObjectLike(datum: Datum | undefined): datum is Datum {
  return typeof datum === "object" || typeof datum === "bigint";
}

function named(name: number | string): Test {
  const text = String(name);
  return (item) => typeof item !== "object" && String(item) === text;
}

function anywhere(test: Test): Test {
  const holds: Test = (item, key) => {
    if (test(item, key)) return true;
    if (isList(item)) return item.some((each) => holds(each, key));
    return isFields(item) && entriesOf(item).some(([name, each]) => test(name, undefined) || holds(each, name));
  };
  return holds;
}

class Cutter {
  hasCut = false;

  constructor(
    private readonly tests: readonly Test[],
    private readonly limits: Limits,
    private readonly marksGaps: boolean,
  ) {}

  cut(datum: Datum, key: string | undefined): Datum {
    if (typeof datum === "string" && datum.length > this.limits.characters) {
      this.hasCut = true;
      return datum.slice(0, this.limits.characters) + GAP;
    }
    if (isList(datum)) {
      const kept = this.keep(datum, this.limits.items, GAP, (test, item) => test(item, key));
      return kept.map((item) => this.cut(item ?? null, undefined));
    }
    if (!isFields(datum)) return datum;
    // A small map is more likely one thing's fields than a collection.
    const kept = this.keep<[string, Datum]>(
      entriesOf(datum),
      ROOMY.items,
      [GAP, GAP],
      (test, [name, value]) => test(name, undefined) || test(value, name),
    );
    return Object.fromEntries(kept.map(([name, value]) => [name, this.cut(value, name)]));
  }

  /** The first and the last item that passes each test, and then their neighbours as far as there is room. */
  private keep<T>(items: readonly T[], most: number, gap: T, passes: (test: Test, item: T) => boolean): readonly T[] {
    if (items.length <= most) return items;
    const kept = new Set<number>();
    for (const test of this.tests) {
      const first = items.findIndex((item) => passes(test, item));
      if (first >= 0) kept.add(first).add(items.findLastIndex((item) => passes(test, item)));
    }
    for (const index of [...kept].flatMap((cited) => [cited - 1, cited + 1])) {
      if (index >= 0 && index < items.length && kept.size < most) kept.add(index);
    }
    if (kept.size === 0) for (let index = 0; index < UNCITED_ITEMS; index++) kept.add(index);
    this.hasCut ||= kept.size < items.length;
    const gapAt = (index: number) =>
      this.marksGaps && index >= 0 && index < items.length && !kept.has(index) ? [gap] : [];
    const places = [...kept].sort((a, b) => a - b);
    return [...gapAt(places[0] - 1), ...places.flatMap((index) => [items[index], ...gapAt(index + 1)])];
  }
}
