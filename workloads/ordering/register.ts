import type { Message } from "./message.js";

/** The ids of the writes that each way of resolving conflicts keeps. */
export type RegisterView = { readonly wall: number; readonly lamport: number; readonly vector: readonly number[] };

const byLamport = (a: Message, b: Message): number => a.lamport - b.lamport || a.sender - b.sender;
/** Ties go by Lamport stamp, so that only a skewed clock can lose an update, and not a coarse one. */
const byWallClock = (a: Message, b: Message): number => a.wallMs - b.wallMs || byLamport(a, b);
const hasSeen = (later: Message, earlier: Message): boolean =>
  later.vector[earlier.sender] >= earlier.vector[earlier.sender];

/** One replica of a register, kept in three ways at once: last write wins by either stamp, and siblings by vector. */
export class Register {
  private wall: Message | undefined;
  private lamport: Message | undefined;
  private siblings: Message[] = [];

  write(message: Message): void {
    if (this.wall === undefined || byWallClock(message, this.wall) > 0) this.wall = message;
    if (this.lamport === undefined || byLamport(message, this.lamport) > 0) this.lamport = message;
    if (this.siblings.some((sibling) => hasSeen(sibling, message))) return;
    this.siblings = [...this.siblings.filter((sibling) => !hasSeen(message, sibling)), message];
  }

  read(): RegisterView | undefined {
    const { wall, lamport, siblings } = this;
    return wall && lamport && { wall: wall.id, lamport: lamport.id, vector: siblings.map(({ id }) => id) };
  }
}
