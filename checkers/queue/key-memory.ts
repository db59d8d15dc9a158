import { NONE } from "../../src/history/store/columns.js";

/** Remembers one row number for each key, and forgets them all in constant time however many keys there are. */
export class KeyMemory {
  private readonly rows: Int32Array;
  private readonly eraOf: Int32Array;
  private era = 1;

  constructor(keyCount: number) {
    this.rows = new Int32Array(keyCount);
    this.eraOf = new Int32Array(keyCount);
  }

  get(key: number): number {
    return this.eraOf[key] === this.era ? this.rows[key] : NONE;
  }

  set(key: number, row: number): void {
    this.rows[key] = row;
    this.eraOf[key] = this.era;
  }

  forget(key: number): void {
    this.eraOf[key] = 0;
  }

  forgetAll(): void {
    this.era++;
  }

  forgetAllBut(keys: readonly number[]): void {
    for (const key of keys) if (this.eraOf[key] === this.era) this.eraOf[key]++;
    this.era++;
  }
}
