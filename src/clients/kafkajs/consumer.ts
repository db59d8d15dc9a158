import type { Env } from "../../env/env.js";
import { ignore, sleep } from "../../env/wait.js";
import { CODE } from "../../wire/error-codes.js";
import {
  type ClientOptions,
  type Fetched,
  nameOf,
  type Partition,
  type PartitionOffset,
  type Rebalance,
} from "../client.js";
import { withoutAborted } from "./aborted.js";
import { defectIn } from "./defects.js";
import { errorCodeOf, type RawFetchedPartition } from "./internals.js";
import { type Link, Links, offsetsByTopic } from "./link.js";
import { sharedModule } from "./loader.js";
import { Membership } from "./membership.js";
import { listOffsets, stableOffsets } from "./offsets.js";

const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const AUTO_COMMIT_MS = 1000;
const OUT_OF_RANGE_REST_MS = 1000;

interface Position extends Partition {
  /** An offset, or where to look for one. */
  next: number | "committed" | "earliest" | "latest";
  /** A partition that is out of range fails the whole fetch, so it is left out for a while. */
  restsUntilMs?: number;
}

/** A consumer that fetches only inside `poll` and owns its positions, on kafkajs's network layer and codecs. */
export class Consumer {
  private positions = new Map<string, Position>();
  private rebalances: Rebalance[] = [];
  private membership: Membership | undefined;
  private memberships = 0;
  private autoCommittedAtMs = 0;
  private readonly isolationLevel: number;
  readonly links: Links;

  constructor(
    private readonly env: Env,
    private readonly options: ClientOptions,
  ) {
    this.links = new Links(env, "consumer", options);
    this.isolationLevel = options.isolation === "read_committed" ? READ_COMMITTED : READ_UNCOMMITTED;
  }

  async assign(partitions: readonly Partition[], fromStart: boolean): Promise<void> {
    await this.unsubscribe();
    const kept = fromStart ? undefined : this.positions;
    const next = fromStart ? "earliest" : "committed";
    this.positions = new Map(partitions.map((at) => [nameOf(at), kept?.get(nameOf(at)) ?? { ...at, next }]));
  }

  subscribe(topics: readonly string[]): void {
    this.release("revoked");
    if (this.membership) this.membership.resubscribe(topics);
    else this.membership = new Membership(this.env, `group-${this.memberships++}`, this.options, topics);
  }

  async unsubscribe(): Promise<void> {
    const { membership } = this;
    if (!membership) return;
    this.membership = undefined;
    this.release("revoked");
    await membership.leave();
  }

  seek(offsets: readonly PartitionOffset[]): void {
    for (const target of offsets) {
      const position = this.positions.get(nameOf(target));
      if (position) Object.assign(position, { next: target.offset, restsUntilMs: undefined });
    }
  }

  async poll(waitMs: number): Promise<Fetched[]> {
    if (this.options.autoCommit) await this.autoCommit();
    if (this.membership) await this.followGroup(this.membership, waitMs);
    if (this.positions.size === 0) return [];
    const from = this.withoutResting(await this.locate());
    if (from.length === 0) return sleep(this.env.clock, waitMs).then(() => []);
    // Positions move only here, after the deadline has had its say, so a late answer changes nothing.
    const answers = await this.links.use("poll", (link) => this.fetch(link, from, waitMs), waitMs);

    const failures = answers.filter((answer) => answer.status === "rejected").map(({ reason }) => reason);
    if (failures.length > 0) this.links.discard();
    const [grave] = [...failures.filter(defectIn), ...failures.flatMap((error) => this.restIfOutOfRange(error))];
    if (grave) throw grave;
    if (failures.length === answers.length) throw failures[0];

    const fetched: Fetched[] = [];
    let room = this.options.maxPollRecords;
    for (const answer of answers) {
      for (const { topicName: topic, partitions } of answer.status === "fulfilled" ? answer.value.responses : []) {
        for (const raw of partitions) {
          const records = this.consume(topic, raw, room);
          if (records.length > 0) fetched.push({ topic, partition: raw.partition, records });
          room -= records.length;
        }
      }
    }
    return fetched;
  }

  takeRebalances(): Rebalance[] {
    return this.rebalances.splice(0);
  }

  async unread(): Promise<Partition[]> {
    const positions = await this.locate();
    const ends = await this.links.use("list offsets", (link) =>
      listOffsets(link, positions, "latest", READ_UNCOMMITTED),
    );
    const endOf = new Map(ends.map((end) => [nameOf(end), end.offset]));
    return [...this.positions.values()].filter(
      ({ next, ...at }) => typeof next !== "number" || next < (endOf.get(nameOf(at)) ?? Number.POSITIVE_INFINITY),
    );
  }

  commitOffsets(offsets: readonly PartitionOffset[]): Promise<void> {
    const { groupId } = this.options;
    const member = {
      groupGenerationId: this.membership?.generationId ?? -1,
      memberId: this.membership?.memberId ?? "",
    };
    return this.links.use("commit offsets", async (link) => {
      const coordinator = await (await link.ready()).findGroupCoordinator({ groupId });
      await coordinator.offsetCommit({ groupId, ...member, topics: offsetsByTopic(offsets) });
    });
  }

  private async followGroup(membership: Membership, waitMs: number): Promise<void> {
    if (membership.rejoinDue) {
      this.release(membership.rejoinDue);
      membership.rejoin();
    }
    const partitions = await membership.takeAssignment(waitMs);
    if (!partitions) return;
    this.positions = new Map(partitions.map((at) => [nameOf(at), { ...at, next: "committed" }]));
    if (partitions.length > 0) this.rebalances.push({ type: "assigned", partitions });
  }

  private release(type: Rebalance["type"]): void {
    if (this.positions.size > 0) this.rebalances.push({ type, partitions: [...this.positions.values()] });
    this.positions = new Map();
  }

  /** Turns every position into an offset, except where an open transaction may yet move the committed one. */
  private async locate(): Promise<PartitionOffset[]> {
    const waitingFor = (source: Position["next"]) => [...this.positions.values()].filter(({ next }) => next === source);
    const fresh = waitingFor("committed");
    if (fresh.length > 0) {
      const { offsets, unstable } = await this.links.use("fetch offsets", (link) =>
        stableOffsets(link, this.options.groupId, fresh),
      );
      const undecided = new Set(unstable.map(nameOf));
      for (const position of fresh) if (!undecided.has(nameOf(position))) position.next = this.options.offsetReset;
      this.seek(offsets);
    }
    for (const end of ["earliest", "latest"] as const) {
      const wanted = waitingFor(end);
      if (wanted.length === 0) continue;
      this.seek(await this.links.use("list offsets", (link) => listOffsets(link, wanted, end, this.isolationLevel)));
      if (waitingFor(end).length > 0) throw new Error("the broker left a partition out of its list of offsets");
    }
    return this.knownOffsets();
  }

  private knownOffsets(): PartitionOffset[] {
    return [...this.positions.values()].flatMap(({ topic, partition, next }) =>
      typeof next === "number" ? [{ topic, partition, offset: next }] : [],
    );
  }

  private async fetch(link: Link, from: readonly PartitionOffset[], maxWaitTime: number) {
    const { isolationLevel } = this;
    const maxBytes = this.options.partitionFetchBytes;
    const asks = from.map(({ topic, partition, offset }) => ({ topic, partition, fetchOffset: offset, maxBytes }));
    return Promise.allSettled(
      await link.askLeaders(asks, (leader, topics) => leader.fetch({ isolationLevel, maxWaitTime, topics })),
    );
  }

  /** Takes the visible records, and moves past all that was read: markers and aborted records too. */
  private consume(topic: string, raw: RawFetchedPartition, room: number): Fetched["records"] {
    const position = this.positions.get(nameOf({ topic, partition: raw.partition }));
    const last = raw.messages.at(-1);
    if (!position || !last || room === 0) return [];
    const from = position.next as number;
    const filter =
      this.options.bug === "kafkajs-abort-filter" ? sharedModule("consumer/filterAbortedMessages.js") : withoutAborted;
    // A batch may begin before the offset that was asked for.
    const records = filter(raw)
      .filter(({ isControlRecord, offset }) => !isControlRecord && Number(offset) >= from)
      .map(({ offset, key, value, headers }) =>
        this.options.readsWhole
          ? { offset: Number(offset), value: "", whole: { key, value, headers } }
          : { offset: Number(offset), value: value?.toString() ?? "" },
      );
    position.next = records.length > room ? records[room].offset : Math.max(from, Number(last.offset) + 1);
    return records.slice(0, room);
  }

  /** The position stays: a deposed leader gives this answer for offsets that its successor has committed. */
  private restIfOutOfRange(error: Partition): Error[] {
    const position = errorCodeOf(error) === CODE.OFFSET_OUT_OF_RANGE && this.positions.get(nameOf(error));
    if (!position) return [];
    position.restsUntilMs = this.env.clock.monotonicMs() + OUT_OF_RANGE_REST_MS;
    return [new Error(`the broker says that offset ${position.next} of ${nameOf(position)} is out of range`)];
  }

  private withoutResting(offsets: PartitionOffset[]): PartitionOffset[] {
    const nowMs = this.env.clock.monotonicMs();
    const awake = offsets.filter((at) => (this.positions.get(nameOf(at))?.restsUntilMs ?? nowMs) <= nowMs);
    return awake.length > 0 ? awake : offsets;
  }

  private async autoCommit(): Promise<void> {
    const offsets = this.knownOffsets();
    if (offsets.length === 0 || this.env.clock.monotonicMs() - this.autoCommittedAtMs < AUTO_COMMIT_MS) return;
    this.autoCommittedAtMs = this.env.clock.monotonicMs();
    await this.commitOffsets(offsets).catch(ignore);
  }
}
