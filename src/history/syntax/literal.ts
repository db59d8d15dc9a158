/** How many bytes past the end of its input a literal may look. */
export const LITERAL_SLACK = 16;

/** Up to twelve fixed bytes, compared four at a time. */
export class Literal {
  readonly length: number;
  private readonly headMask: number;
  private readonly head: number;
  private readonly middleAt: number;
  private readonly middle: number;
  private readonly tailAt: number;
  private readonly tail: number;

  constructor(text: string) {
    const bytes = Buffer.from(text.padEnd(4, "\0"), "latin1");
    this.length = text.length;
    this.headMask = text.length >= 4 ? -1 : (1 << (8 * text.length)) - 1;
    this.tailAt = bytes.length - 4;
    this.middleAt = this.tailAt >> 1;
    this.head = bytes.readInt32LE(0);
    this.middle = bytes.readInt32LE(this.middleAt);
    this.tail = bytes.readInt32LE(this.tailAt);
  }

  isAt(view: DataView, pos: number): boolean {
    if ((view.getInt32(pos, true) & this.headMask) !== this.head) return false;
    if (this.tailAt === 0) return true;
    return (
      view.getInt32(pos + this.tailAt, true) === this.tail && view.getInt32(pos + this.middleAt, true) === this.middle
    );
  }
}
