import { FloatColumn, IntColumn, NONE, noRows } from "./columns.js";

/** Numbers distinct pairs from 0 in order of appearance. A Map would cost ten times the memory and stop at 2^24. */
export class PairIndex {
  readonly first = new IntColumn();
  readonly second = new FloatColumn();
  private slots = noRows(64);

  /** The pair's number, which is a new one if the pair is new. */
  id(first: number, second: number): number {
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = hash(first, second) & mask;
    for (let id = slots[slot]; id !== NONE; id = slots[slot]) {
      if (this.second.cells[id] === second && this.first.cells[id] === first) return id;
      slot = (slot + 1) & mask;
    }
    this.first.push(first);
    const id = this.second.push(second);
    slots[slot] = id;
    if (id * 2 > mask) this.grow();
    return id;
  }

  private grow(): void {
    const slots = noRows(this.slots.length * 2);
    const mask = slots.length - 1;
    for (let id = 0; id < this.first.length; id++) {
      let slot = hash(this.first.cells[id], this.second.cells[id]) & mask;
      while (slots[slot] !== NONE) slot = (slot + 1) & mask;
      slots[slot] = id;
    }
    this.slots = slots;
  }
}

function hash(first: number, second: number): number {
  const high = (second / 2 ** 32) | 0;
  let mixed = Math.imul(first, 0x9e3779b1) + Math.imul(second | 0, 0x85ebca6b) + Math.imul(high, 0x27d4eb2f);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}
