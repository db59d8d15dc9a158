/**
 * The lines of a log's tail that were not yet there when `before` was read. Either tail may begin in the middle of a
 * line, and the earlier one may end in one.
 */
export function freshLines(before: readonly string[], now: readonly string[]): string[] {
  for (let shared = Math.min(before.length, now.length); shared > 0; shared--) {
    const offset = before.length - shared;
    const isOld = (line: string, i: number): boolean => {
      const old = before[offset + i];
      return line === old || (i === 0 && shared > 1 && old.endsWith(line));
    };
    const last = now[shared - 1];
    const lastBefore = before[before.length - 1];
    if (!last.startsWith(lastBefore) || !now.slice(0, shared - 1).every(isOld)) continue;
    return [...(last === lastBefore ? [] : [last.slice(lastBefore.length)]), ...now.slice(shared)];
  }
  return [...now];
}
