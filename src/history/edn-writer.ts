import { Damage, type Datum, entriesOf, type Fields, isFields, isList, toJsonText } from "./datum.js";
import { NEMESIS } from "./event.js";
import { hasSteps } from "./queue/flat-event.js";

/** Jepsen needs indexes that count up from 0, and a time and a value in every operation. */
export function toEdnOperation({ index: _, time, type, process, f, value, ...rest }: Fields, index: number): string {
  const isClient = process !== NEMESIS;
  const fields = [
    `:index ${index}`,
    `:time ${toEdn(time ?? index)}`,
    // Jepsen's nemesis both invokes and completes with :info.
    `:type ${isClient ? keyword(type) : ":info"}`,
    `:process ${keyword(process)}`,
    `:f ${keyword(f)}`,
    `:value ${isClient ? toEdnValue(f, value) : toEdn(value)}`,
    ...(isClient || type === "info" || "outcome" in rest ? [] : [`:outcome ${keyword(type)}`]),
    ...entriesOf(rest).map(
      ([name, datum]) => `${mapKey(name)} ${name === "rebalance-log" ? toEdnRebalances(datum) : toEdn(datum)}`,
    ),
  ];
  return `{${fields.join(", ")}}`;
}

function toEdnStep(step: Datum): string {
  if (!isList(step)) return toEdn(step);
  const [kind, ...parts] = step;
  // Jepsen compares keys by value, so a key must be written the same way in a send as in a poll's map.
  if (kind === "send" && parts.length === 2) return vector([":send", topicKey(parts[0]), toEdn(parts[1])]);
  if (kind !== "poll" || !isFields(parts[0])) return vector([keyword(kind), ...parts.map((part) => toEdn(part))]);
  return `[:poll {${entriesOf(parts[0])
    .map(([key, records]) => `${topicKey(key)} ${toEdn(records)}`)
    .join(", ")}}]`;
}

const INTEGER = /^(0|-?[1-9]\d*)$/;

function topicKey(key: Datum): string {
  return typeof key === "string" && INTEGER.test(key) ? key : toEdn(key);
}

function keyList(keys: Datum | undefined): string {
  return isList(keys) ? vector(keys.map(topicKey)) : toEdn(keys);
}

function mapKey(name: string): string {
  return INTEGER.test(name) ? name : keyword(name);
}

function keyword(datum: Datum | undefined): string {
  return typeof datum === "string" && /^[a-z_][\w?!*.-]*$/i.test(datum) ? `:${datum}` : topicKey(datum ?? null);
}

function vector(items: readonly string[]): string {
  return `[${items.join(" ")}]`;
}

function toEdn(datum: Datum | undefined): string {
  if (datum === undefined || datum === null) return "nil";
  if (isList(datum)) return vector(datum.map(toEdn));
  if (isFields(datum)) return map(datum, (_, value) => toEdn(value));
  if (typeof datum === "number" && !Number.isFinite(datum)) throw new Damage("a number is too large to write");
  return toJsonText(datum);
}

function map(fields: Fields, write: (name: string, value: Datum) => string): string {
  return `{${entriesOf(fields)
    .map(([name, value]) => `${mapKey(name)} ${write(name, value)}`)
    .join(", ")}}`;
}

function toEdnRebalances(log: Datum): string {
  if (!isList(log) || !log.every(isFields)) return toEdn(log);
  return vector(log.map((entry) => map(entry, (name, value) => (name === "type" ? keyword(value) : keyList(value)))));
}

function toEdnValue(f: Datum | undefined, value: Datum | undefined): string {
  if (f === "assign" || f === "subscribe") return keyList(value);
  return hasSteps(f) && isList(value) ? vector(value.map(toEdnStep)) : toEdn(value);
}
