/**
 * The highest offset that has been seen in each partition. A deposed leader gives an old high watermark in good
 * faith, so a read goes by the marks of what is known to be committed.
 */
export class HighMarks {
  private readonly marks = new Map<number, number>();

  /** Says whether the mark rose. */
  raise(partition: number, offset: number): boolean {
    const rises = offset > (this.marks.get(partition) ?? -1);
    if (rises) this.marks.set(partition, offset);
    return rises;
  }

  isShortOf(other: HighMarks): boolean {
    return [...other.marks].some(([partition, offset]) => (this.marks.get(partition) ?? -1) < offset);
  }

  entries(): [partition: number, offset: number][] {
    return [...this.marks];
  }
}
