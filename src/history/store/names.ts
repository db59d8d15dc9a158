import { Damage, type Datum, show } from "../datum.js";

/** A key, a process or a group. Text that spells an integer is held as that integer. */
export type Name = number | string;

const RECENT = 64;

/** Numbers names from 0 in order of appearance. They compare by their text: 9, "9" and :9 are one. */
export class Names {
  readonly list: Name[] = [];
  private readonly ids = new Map<Datum | undefined, number>();
  /** The ids last asked for, by their names' low bits. This is several times quicker than the map. */
  private readonly recent = new Int32Array(RECENT + 1);

  constructor(private readonly what: string) {}

  id(spelling: Datum | undefined): number {
    const slot = typeof spelling === "number" ? spelling & (RECENT - 1) : RECENT;
    const recent = this.recent[slot];
    if (recent < this.list.length && this.list[recent] === spelling) return recent;
    this.recent[slot] = this.ids.get(spelling) ?? this.add(spelling);
    return this.recent[slot];
  }

  private add(spelling: Datum | undefined): number {
    const name = this.normalise(spelling);
    const id = this.ids.get(name) ?? this.list.push(name) - 1;
    this.ids.set(name, id).set(spelling, id);
    return id;
  }

  private normalise(spelling: Datum | undefined): Name {
    if (typeof spelling !== "string" && typeof spelling !== "bigint" && !Number.isSafeInteger(spelling)) {
      throw new Damage(`${this.what} must be an exact integer, a string or a keyword, but is ${show(spelling)}`);
    }
    const text = String(spelling);
    const number = Number(text);
    return Number.isSafeInteger(number) && String(number) === text ? number : text;
  }
}
