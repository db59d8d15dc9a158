import { type Client, isHang, type Partition } from "../../src/clients/client.js";
import { failureText, outcomeOf } from "../../src/harness/failures.js";
import type { Worker } from "../../src/harness/workload.js";
import type { Completion, Operation } from "../../src/history/event.js";
import { type Delivery, type Inbox, openInbox } from "./inbox.js";
import { LogicalClocks, type Message, parseMessage } from "./message.js";
import { Register } from "./register.js";

const POLL_WAIT_MS = 20;

export type Broadcast = {
  readonly f: "broadcast";
  readonly peer: number;
  readonly value: { id: number; partition: number };
};
export type Receive = { readonly f: "receive"; readonly peer: number };

/** What all the peers of a run have in common. */
export interface Group {
  readonly peerCount: number;
  readonly delivery: Delivery;
  readonly partitions: readonly Partition[];
  /** The ids that the broker has acknowledged. Only the harness's last step looks at this, never a peer's logic. */
  readonly acknowledged: number[];
  wallStamp(peer: number): Promise<number>;
}

/** An application that reads every partition and writes to any. It outlives its clients, as a real one would. */
export class Peer {
  readonly delivered = new Set<number>();
  private readonly fetched = new Set<number>();
  private readonly nextOffsets = new Map<number, number>();
  private readonly clocks: LogicalClocks;
  private readonly inbox: Inbox;
  private readonly register = new Register();
  /** A message whose send timed out. Nothing newer may be sent before it, or it could overtake this one. */
  private unconfirmed: { message: Message; partition: number } | undefined;

  constructor(
    readonly index: number,
    private readonly group: Group,
  ) {
    this.clocks = new LogicalClocks(index, group.peerCount);
    this.inbox = openInbox(group.delivery, group.peerCount);
  }

  workerOn(client: Client): Worker {
    let isPlaced = false;
    const place = async (): Promise<void> => {
      const { partitions } = this.group;
      if (isPlaced) return;
      await client.assign(partitions, true);
      await client.seek([...this.nextOffsets].map(([index, offset]) => ({ ...partitions[index], offset })));
      isPlaced = true;
    };
    return {
      invoke: (operation) =>
        operation.f === "broadcast"
          ? this.broadcast(client, operation as Broadcast)
          : this.receive(client, operation, place),
      close: () => client.close(),
    };
  }

  private async broadcast(client: Client, operation: Broadcast): Promise<Completion> {
    try {
      await this.confirm(client);
    } catch (error) {
      const text = failureText(error);
      if (isHang(text)) return { type: "info", ...operation, error: text };
      return { type: "fail", ...operation, error: `an earlier message is still unconfirmed: ${text}` };
    }
    const { id, partition } = operation.value;
    const stamps = { wallMs: await this.group.wallStamp(this.index), ...this.clocks.tick() };
    this.unconfirmed = { message: { id, sender: this.index, ...stamps }, partition };
    try {
      await this.confirm(client);
      return { type: "ok", ...operation, stamps };
    } catch (error) {
      return { type: "info", ...operation, stamps, error: failureText(error) };
    }
  }

  private async confirm(client: Client): Promise<void> {
    if (this.unconfirmed === undefined) return;
    const { message, partition } = this.unconfirmed;
    await client.send(this.group.partitions[partition], [JSON.stringify(message)]);
    this.group.acknowledged.push(message.id);
    this.unconfirmed = undefined;
  }

  private async receive(client: Client, operation: Operation, place: () => Promise<void>): Promise<Completion> {
    const batches = await place()
      .then(() => client.poll(POLL_WAIT_MS))
      .catch(failureText);
    if (typeof batches === "string") return { type: outcomeOf(batches), ...operation, error: batches };
    const value = batches.flatMap(({ partition, records }) => {
      this.nextOffsets.set(partition, records[records.length - 1].offset + 1);
      return records.flatMap((record) => this.take(partition, record.value));
    });
    return { type: "ok", ...operation, value, register: value.length > 0 ? this.register.read() : undefined };
  }

  /** Returns the ids that a record lets through. Text that is no message is passed on, for the checker to see. */
  private take(partition: number, text: string): (number | string)[] {
    const arrived = parseMessage(text, this.group.peerCount);
    if (arrived === undefined) return [text];
    // A message that was sent again may be in the log twice.
    if (this.fetched.has(arrived.id)) return [];
    this.fetched.add(arrived.id);
    return this.inbox.accept(partition, arrived).map((message) => {
      this.clocks.witness(message);
      this.register.write(message);
      this.delivered.add(message.id);
      return message.id;
    });
  }
}
