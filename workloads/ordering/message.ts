/** What peers send each other. Each is also a write to the one register that all of them replicate. */
export interface Message extends Stamps {
  readonly id: number;
  readonly sender: number;
}

export type Stamps = {
  readonly wallMs: number;
  readonly lamport: number;
  /** By peer, how many of its messages are in this one's causal past, this one included. */
  readonly vector: readonly number[];
};

/** Undefined for text that no peer could have written. */
export function parseMessage(text: string, peerCount: number): Message | undefined {
  try {
    const { id, sender, wallMs, lamport, vector } = JSON.parse(text);
    const isWhole = [id, sender, wallMs, lamport, ...vector].every(Number.isSafeInteger) && vector.length === peerCount;
    return isWhole && vector[sender] > 0 ? { id, sender, wallMs, lamport, vector } : undefined;
  } catch {
    return undefined;
  }
}

/** A peer's Lamport and vector clocks. Only sending counts as an event. */
export class LogicalClocks {
  private lamport = 0;
  private vector: number[];

  constructor(
    private readonly peer: number,
    peerCount: number,
  ) {
    this.vector = new Array(peerCount).fill(0);
  }

  tick(): Omit<Stamps, "wallMs"> {
    this.vector = this.vector.with(this.peer, this.vector[this.peer] + 1);
    return { lamport: ++this.lamport, vector: this.vector };
  }

  witness({ lamport, vector }: Stamps): void {
    this.lamport = Math.max(this.lamport, lamport);
    this.vector = this.vector.map((count, peer) => Math.max(count, vector[peer]));
  }
}
