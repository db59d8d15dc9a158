import { InvalidArgumentError, Option } from "commander";

/** Flags whose wrong values are refused with the reason, before anything starts. */

export function numberFlag(flags: string, description: string, min: number, max: number, whole = true): Option {
  return new Option(flags, description).argParser((text) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Give a ${whole ? "whole " : ""}number from ${min} to ${max}.`);
  });
}

export function decimalFlag(flags: string, description: string, min: number, max: number): Option {
  return numberFlag(flags, description, min, max, false);
}

export function choiceFlag(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** A flag that may be repeated, each time with KEY=VALUE. */
export function pairsFlag(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, earlier: Record<string, string> | undefined) => {
    const at = text.indexOf("=");
    if (at < 1) throw new InvalidArgumentError("Give KEY=VALUE.");
    return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
  });
}

/** A flag that takes names separated by commas, and may be repeated. */
export function listFlag(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, earlier: string[] = []) => [
    ...earlier,
    ...text.split(/[\s,]+/).filter((name) => name !== ""),
  ]);
}
