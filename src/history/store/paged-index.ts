import { IntColumn, NONE } from "./columns.js";
import { PairIndex } from "./pair-index.js";

const PAGE_SIZE = 8;
const RECENT_PAGES = 1024;
const GROUP_SPACING = 67;

/**
 * Finds the cell that belongs to a group and an integer. Neighbouring integers share a page of cells, so that the
 * values of one key, which are sent and read nearly in sequence, stay in the processor's cache.
 */
export class PagedIndex {
  /** Each cell holds NONE until its user writes to it. */
  readonly column = new IntColumn();
  private readonly pages = new PairIndex();
  /** The pages in recent use, which spares a look into the large table. */
  private readonly recentGroups = new Int32Array(RECENT_PAGES).fill(NONE);
  private readonly recentPages = new Float64Array(RECENT_PAGES);
  private readonly recentStarts = new Int32Array(RECENT_PAGES);

  cellOf(group: number, integer: number): number {
    const page = Math.floor(integer / PAGE_SIZE);
    const slot = (Math.imul(group, GROUP_SPACING) + (page | 0)) & (RECENT_PAGES - 1);
    if (this.recentGroups[slot] !== group || this.recentPages[slot] !== page) this.recall(slot, group, page);
    return this.recentStarts[slot] + (integer & (PAGE_SIZE - 1));
  }

  private recall(slot: number, group: number, page: number): void {
    const start = this.pages.id(group, page) * PAGE_SIZE;
    if (start === this.column.length) for (let i = 0; i < PAGE_SIZE; i++) this.column.push(NONE);
    this.recentGroups[slot] = group;
    this.recentPages[slot] = page;
    this.recentStarts[slot] = start;
  }
}
