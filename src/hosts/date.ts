/** No width: uutils' date takes %3N for all nine digits, less their leading zeros. */
export const DATE_FORMAT = "+%s.%N";

/** What `date` printed in that format, in milliseconds. Undefined for anything else, as from a date with no %N. */
export function parseDate(output: string): number | undefined {
  const [, seconds, milliseconds] = /^(\d{1,11})\.(\d{3})\d{6}$/.exec(output.trim()) ?? [];
  return seconds === undefined ? undefined : Number(seconds + milliseconds);
}
