/** Numbers and lists as the reports write them. This file also runs in the browser. */

/** Not toLocaleString, which takes longer to start than a small history takes to check. */
export function number(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A length of time, to three digits. */
export function duration(ms: number): string {
  if (ms >= 600_000) return `${number(ms / 60_000)} min`;
  const [amount, unit] = ms >= 999.5 ? [ms / 1000, "s"] : [ms, "ms"];
  return `${Number(amount.toPrecision(3))} ${unit}`;
}

/** Never rounds up to 100%. */
export function percent(part: number, whole: number): string {
  return whole === 0 ? "none" : `${Math.floor((part / whole) * 1000) / 10}%`;
}

export function listed(items: readonly string[], conjunction = "and"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[], most: number): string {
  return listed(items.length <= most ? items : [...items.slice(0, most), `${number(items.length - most)} more`]);
}

export function clipped(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A title within a sentence. One that starts with an abbreviation keeps it. */
export function lowered(title: string): string {
  return title.replace(/^[A-Z](?![A-Z])/, (initial) => initial.toLowerCase());
}

/** What a history's axis measures: milliseconds, or line numbers if it has no times. */
export type AxisUnit = "ms" | "line";

export function moment(at: number, unit: AxisUnit): string {
  return unit === "line" ? `line ${number(at)}` : `${(at / 1000).toFixed(3)} s`;
}

export function extent(length: number, unit: AxisUnit): string {
  return unit === "line" ? counted(length, "line") : duration(length);
}

/** Such as "aborted read (G1a)". A code that already says as much stands alone. */
export function plainName(code: string, title: string | undefined): string {
  if (title === undefined) return code;
  const words = lowered(title);
  return words.replaceAll(" ", "-") === code ? code : `${words} (${code})`;
}
