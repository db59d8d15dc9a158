import { Damage, type Datum, type Fields, isAbsent, isFields, isList, show } from "../../src/history/datum.js";
import type { Header } from "../../src/history/event.js";
import type { Sink } from "../../src/history/read.js";
import { FloatColumn, IntColumn, NONE, noRows } from "../../src/history/store/columns.js";
import { PagedIndex } from "../../src/history/store/paged-index.js";
import { FAIL, TimelineBuilder } from "../../src/history/timeline.js";
import { MAX_PARTITIONS, MAX_PEERS, type OrderingHistory, type Reading } from "./history.js";

/** Turns events into the columns of an OrderingHistory. */
export class OrderingBuilder implements Sink {
  private readonly peerCount: number;
  private readonly partitionCount: number;
  private readonly timeline = new TimelineBuilder();
  private readonly byId = new PagedIndex();
  private readonly id = new FloatColumn();
  private readonly sender = new IntColumn();
  private readonly partition = new IntColumn();
  private readonly messageOp = new IntColumn();
  private readonly stepPeer = new IntColumn();
  private readonly stepMessage = new IntColumn();
  private readonly stepOp = new IntColumn();
  private readonly readings: Reading[] = [];
  private readonly strays: OrderingHistory["strays"][number][] = [];
  private readonly endOf: Int32Array;
  /** By peer, its operation that has not completed, or NONE. */
  private readonly openOp: Int32Array;

  constructor(header: Header | undefined) {
    this.peerCount = integerIn(header?.options.peers, 1, MAX_PEERS, "the header's peers");
    this.partitionCount = integerIn(header?.options.partitions, 1, MAX_PARTITIONS, "the header's partitions");
    this.endOf = noRows(this.peerCount);
    this.openOp = noRows(this.peerCount);
  }

  add(event: Fields, line: number): void {
    const op = this.timeline.add(event, line);
    const { f, type } = event;
    if (op === NONE || (f !== "broadcast" && f !== "receive" && f !== "end-receiving")) return;
    const peer = integerIn(event.peer, 0, this.peerCount - 1, '"peer"');
    // What a message depends on is only clear if its sender does one thing at a time.
    if (this.openOp[peer] !== (type === "invoke" ? NONE : op))
      throw new Damage(`peer ${peer} has two operations at once`);
    this.openOp[peer] = type === "invoke" ? op : NONE;

    if (f === "broadcast" && type === "invoke") this.addMessage(op, peer, event.value);
    if (f === "receive" && type === "ok") this.addDeliveries(op, peer, event);
    if (f === "end-receiving" && (type === "ok" || type === "fail")) this.endOf[peer] = op;
  }

  finish(): OrderingHistory {
    const timeline = this.timeline.finish();
    const { peerCount, partitionCount, strays, endOf } = this;
    const messages = {
      count: this.id.length,
      id: this.id.toArray(),
      sender: this.sender.toArray(),
      partition: this.partition.toArray(),
      op: this.messageOp.toArray(),
    };
    const steps = { peer: this.stepPeer.toArray(), message: this.stepMessage.toArray(), op: this.stepOp.toArray() };
    const isSend = new Int32Array(steps.op.length);
    const sentAt = noRows(messages.count);
    const deliveredAt = Array.from({ length: peerCount }, () => noRows(messages.count));

    // Only now is it known which broadcasts failed. Their steps go, as do repeated deliveries.
    let count = 0;
    const keptBefore = new Int32Array(steps.op.length + 1);
    for (let step = 0; step < steps.op.length; keptBefore[++step] = count) {
      const [peer, message, op] = [steps.peer[step], steps.message[step], steps.op[step]];
      const sends = op === messages.op[message];
      const stepOf = sends ? sentAt : deliveredAt[peer];
      const hasFailed = timeline.ops.outcome[messages.op[message]] === FAIL;
      if (hasFailed && !sends) strays.push({ op, peer, value: messages.id[message] });
      if (hasFailed || stepOf[message] !== NONE) continue;
      stepOf[message] = count;
      steps.peer[count] = peer;
      steps.message[count] = message;
      steps.op[count] = op;
      isSend[count++] = Number(sends);
    }
    const readings = this.readings.map((reading) => ({ ...reading, after: keptBefore[reading.after] }));
    return {
      ...timeline,
      peerCount,
      partitionCount,
      messages,
      steps: { ...steps, isSend, count },
      sentAt,
      deliveredAt,
      readings,
      strays,
      endOf,
    };
  }

  private addMessage(op: number, peer: number, value: Datum | undefined): void {
    if (!isFields(value)) throw new Damage(`a broadcast's value must be {id, partition}, but is ${show(value)}`);
    const id = integerIn(value.id, 0, Number.MAX_SAFE_INTEGER, "a message's id");
    const earlier = this.messageWith(id);
    if (earlier !== NONE) {
      throw new Damage(
        `message ${id} was already sent on line ${this.timeline.invocationLine(this.messageOp.cells[earlier])}`,
      );
    }
    this.partition.push(integerIn(value.partition, 0, this.partitionCount - 1, "a message's partition"));
    this.sender.push(peer);
    this.messageOp.push(op);
    const cell = this.byId.cellOf(0, id);
    this.byId.column.cells[cell] = this.id.push(id);
    this.addStep(op, peer, this.id.length - 1);
  }

  private addDeliveries(op: number, peer: number, { value: ids, register }: Fields): void {
    if (!isList(ids)) throw new Damage(`a receive must return a list of ids, but has ${show(ids)}`);
    for (const value of ids) {
      const message = this.messageWith(value);
      if (message === NONE) this.strays.push({ op, peer, value });
      else this.addStep(op, peer, message);
    }
    if (isAbsent(register)) return;
    if (!isFields(register) || !isList(register.vector)) {
      throw new Damage(`"register" must be {wall, lamport, vector}, but is ${show(register)}`);
    }
    const [wall, lamport, ...siblings] = [register.wall, register.lamport, ...register.vector].map((id) =>
      this.messageWith(id),
    );
    this.readings.push({ op, peer, after: this.stepOp.length, wall, lamport, siblings });
  }

  private addStep(op: number, peer: number, message: number): void {
    this.stepOp.push(op);
    this.stepPeer.push(peer);
    this.stepMessage.push(message);
  }

  private messageWith(id: Datum | undefined): number {
    if (!Number.isSafeInteger(id)) return NONE;
    const cell = this.byId.cellOf(0, id as number);
    return this.byId.column.cells[cell];
  }
}

function integerIn(datum: Datum | undefined, low: number, high: number, what: string): number {
  if (typeof datum === "number" && Number.isInteger(datum) && datum >= low && datum <= high) return datum;
  throw new Damage(`${what} must be an integer from ${low} to ${high}, but is ${show(datum)}`);
}
