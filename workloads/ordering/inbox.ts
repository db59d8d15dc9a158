import type { Message } from "./message.js";

/** Stands between a consumer and the application, and decides when each message is delivered. */
export interface Inbox {
  /** Takes a partition's next message, and returns those that may now be delivered, in order. */
  accept(partition: number, message: Message): Message[];
}

export type Delivery = "direct" | "causal";

export function openInbox(delivery: Delivery, peerCount: number): Inbox {
  return delivery === "causal" ? new CausalBuffer(peerCount) : { accept: (_, message) => [message] };
}

/**
 * Holds a message back until all of its causal past has been delivered. Each partition stays in its own order, which
 * cannot deadlock: a message is appended after its past, so the oldest one held is first in its queue and is ready.
 */
class CausalBuffer implements Inbox {
  private readonly queues = new Map<number, Message[]>();
  /** By sender. */
  private readonly deliveredCounts: number[];

  constructor(peerCount: number) {
    this.deliveredCounts = new Array(peerCount).fill(0);
  }

  accept(partition: number, message: Message): Message[] {
    if (!this.queues.has(partition)) this.queues.set(partition, []);
    this.queues.get(partition)?.push(message);
    const released: Message[] = [];
    for (let next = this.takeReady(); next !== undefined; next = this.takeReady()) {
      this.deliveredCounts[next.sender]++;
      released.push(next);
    }
    return released;
  }

  private takeReady(): Message | undefined {
    for (const queue of this.queues.values()) if (queue.length > 0 && this.isReady(queue[0])) return queue.shift();
    return undefined;
  }

  private isReady({ sender, vector }: Message): boolean {
    return vector.every((count, peer) => this.deliveredCounts[peer] >= (peer === sender ? count - 1 : count));
  }
}
