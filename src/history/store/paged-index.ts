import { IntColumn, NONE } from "./columns.js";
import { PairIndex } from "./pair-index.js";

const PAGE_SIZE = 8;

/**
 * Finds the cell that belongs to a group and an integer. Neighbouring integers share a page of cells, so that the
 * values of one key, which are sent and read nearly in sequence, stay in the processor's cache.
 */
export class PagedIndex {
  /** Each cell holds NONE until its user writes to it. */
  readonly column = new IntColumn();
  private readonly pages = new PairIndex();
  private lastGroup = NONE;
  private lastPage = 0;
  private lastStart = 0;

  cellOf(group: number, integer: number): number {
    const page = Math.floor(integer / PAGE_SIZE);
    if (group !== this.lastGroup || page !== this.lastPage) this.turnTo(group, page);
    return this.lastStart + (integer & (PAGE_SIZE - 1));
  }

  private turnTo(group: number, page: number): void {
    this.lastGroup = group;
    this.lastPage = page;
    this.lastStart = this.pages.id(group, page) * PAGE_SIZE;
    if (this.lastStart === this.column.length) for (let i = 0; i < PAGE_SIZE; i++) this.column.push(NONE);
  }
}
