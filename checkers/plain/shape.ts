/** A plug-in may be plain JavaScript, so what it gives is held to its types here. Not zod, which is slow to load. */

import { inspect } from "node:util";
import { UserError } from "../../src/env/errors.js";

/** Throws unless the value has the shape. `place` names the value. */
export type Shape = (value: unknown, place: string) => void;

export function shape(expected: string, fits: (value: unknown) => boolean): Shape {
  return (value, place) => {
    if (fits(value)) return;
    const found = inspect(value, { depth: 0, breakLength: Infinity, maxArrayLength: 5, maxStringLength: 60 });
    throw new UserError(`${place} must be ${expected}, but is ${found}`);
  };
}

export const TEXT = shape("a string", (value) => typeof value === "string");
export const WORDS = shape("a string that is not empty", (value) => typeof value === "string" && value !== "");
export const COUNT = shape("a whole number from 0", (value) => Number.isSafeInteger(value) && (value as number) >= 0);
export const FUNCTION = shape("a function", (value) => typeof value === "function");
const LIST = shape("a list", Array.isArray);
const OBJECT = shape("a plain object", (value) => Object.prototype.toString.call(value) === "[object Object]");

export function oneOf(names: readonly string[]): Shape {
  return shape(`one of ${names.join(", ")}`, (value) => names.includes(value as string));
}

export function optional(present: Shape): Shape {
  return (value, place) => value === undefined || present(value, place);
}

export function listOf(item: Shape): Shape {
  return (value, place) => {
    LIST(value, place);
    for (const [index, each] of (value as unknown[]).entries()) item(each, `${place}[${index}]`);
  };
}

export function mapOf(key: Shape, item: Shape): Shape {
  return (value, place) => {
    OBJECT(value, place);
    for (const [name, each] of Object.entries(value as object)) {
      key(name, `each name in ${place}`);
      item(each, `${place}.${name}`);
    }
  };
}

/** It may have other fields too, and may be an instance of a class. */
export function having(fields: Readonly<Record<string, Shape>>): Shape {
  const object = shape("an object", (value) => typeof value === "object" && value !== null);
  return (value, place) => {
    object(value, place);
    for (const [name, field] of Object.entries(fields))
      field((value as Record<string, unknown>)[name], `${place}.${name}`);
  };
}

/** It refuses other fields, since a mistyped one would otherwise be passed over in silence. */
export function objectOf(fields: Readonly<Record<string, Shape>>): Shape {
  const known = mapOf(oneOf(Object.keys(fields)), () => {});
  const each = having(fields);
  return (value, place) => {
    known(value, place);
    each(value, place);
  };
}
