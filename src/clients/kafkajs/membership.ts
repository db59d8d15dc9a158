import type { Env } from "../../env/env.js";
import { type Scope, scope } from "../../env/scope.js";
import { ignore, sleep, withDeadline } from "../../env/wait.js";
import { CODE } from "../../wire/error-codes.js";
import type { ClientOptions, Partition } from "../client.js";
import { errorCodeOf, type KafkaBroker } from "./internals.js";
import { type Link, Links } from "./link.js";
import { sharedModule } from "./loader.js";

const { MemberMetadata, MemberAssignment } = sharedModule("consumer/assignerProtocol.js");
const HEARTBEAT_MS = 100;
const RETRY_DELAY_MS = 100;
const LEAVE_TIMEOUT_MS = 500;
const GROUP_ERRORS: unknown[] = [CODE.REBALANCE_IN_PROGRESS, CODE.ILLEGAL_GENERATION, CODE.UNKNOWN_MEMBER_ID];
const NO_DATA = Buffer.alloc(0);

/**
 * A consumer's place in its group. Heartbeats only note that a rejoin is due, and a join only notes its result:
 * the assignment changes inside a poll and nowhere else, which makes the rebalance log exact.
 */
export class Membership {
  memberId = "";
  generationId = -1;
  /** Why the assignment must be given up, if it must. */
  rejoinDue: "revoked" | "lost" | undefined = "revoked";
  private joined: Partition[] | undefined;
  private joining: Promise<void> | undefined;
  private readonly env: Scope;
  /** A join blocks its connection, so the group has a link of its own. */
  private readonly links: Links;
  private readonly coordinators = new WeakMap<Link, KafkaBroker>();

  constructor(
    parent: Env,
    name: string,
    private readonly options: ClientOptions,
    private topics: readonly string[],
  ) {
    this.env = scope(parent, name);
    this.links = new Links(this.env, "link", options);
    void this.beat();
  }

  resubscribe(topics: readonly string[]): void {
    this.topics = topics;
    this.rejoinDue = "revoked";
  }

  /** Call it with nothing assigned. */
  rejoin(): void {
    this.rejoinDue = undefined;
    this.joined = undefined;
    this.joining ??= this.joinUntilAssigned();
  }

  /** The new assignment, once, if a join has ended or ends within the wait. */
  async takeAssignment(waitMs: number): Promise<Partition[] | undefined> {
    if (this.joining) await withDeadline(this.env.clock, waitMs, "join", this.joining).catch(ignore);
    const { joined } = this;
    this.joined = undefined;
    return joined;
  }

  async leave(): Promise<void> {
    const { memberId } = this;
    if (memberId !== "") {
      if (this.joining) this.links.discard();
      const leaving = this.ask("leave", (broker) => broker.leaveGroup({ groupId: this.options.groupId, memberId }));
      this.memberId = "";
      this.topics = [];
      await withDeadline(this.env.clock, LEAVE_TIMEOUT_MS, "leave", leaving).catch(ignore);
    }
    this.env.close();
  }

  private async joinUntilAssigned(): Promise<void> {
    for (let topics = this.topics; topics.length > 0; topics = this.topics) {
      try {
        const partitions = await this.join(topics);
        if (topics !== this.topics) continue;
        this.joined = partitions;
        break;
      } catch (error) {
        if (errorCodeOf(error) === CODE.UNKNOWN_MEMBER_ID) this.memberId = "";
        await sleep(this.env.clock, RETRY_DELAY_MS);
      }
    }
    this.joining = undefined;
  }

  private async join(topics: readonly string[]): Promise<Partition[]> {
    const { groupId, sessionTimeoutMs } = this.options;
    const metadata = MemberMetadata.encode({ version: 0, topics: [...topics], userData: NO_DATA });
    const request = {
      groupId,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      memberId: this.memberId,
      groupProtocols: [{ name: "range", metadata }],
    };
    const { memberId, generationId, members } = await this.ask(
      "join",
      (broker) => broker.joinGroup(request),
      sessionTimeoutMs,
    );
    this.memberId = memberId;
    this.generationId = generationId;

    const groupAssignment = await this.links.use("assign", (link) => assignRanges(link, members));
    const synced = await this.ask("sync", (broker) =>
      broker.syncGroup({ groupId, generationId, memberId, groupAssignment }),
    );
    const assignment = MemberAssignment.decode(synced.memberAssignment)?.assignment ?? {};
    return Object.entries(assignment).flatMap(([topic, partitions]) =>
      partitions.map((partition) => ({ topic, partition })),
    );
  }

  /** Ends when the scope closes, which cancels its sleep. */
  private async beat(): Promise<void> {
    for (;;) {
      await sleep(this.env.clock, HEARTBEAT_MS);
      const { memberId, generationId: groupGenerationId } = this;
      if (this.joining || memberId === "") continue;
      const request = { groupId: this.options.groupId, memberId, groupGenerationId };
      const code = await this.ask("heartbeat", (broker) => broker.heartbeat(request)).then(ignore, errorCodeOf);
      if (!GROUP_ERRORS.includes(code) || this.joining || groupGenerationId !== this.generationId) continue;
      this.rejoinDue ??= code === CODE.REBALANCE_IN_PROGRESS ? "revoked" : "lost";
    }
  }

  /** An answer about the group's state is no reason to drop the link. */
  private async ask<T>(what: string, request: (coordinator: KafkaBroker) => Promise<T>, extraMs = 0): Promise<T> {
    const { answer } = await this.links.use(
      what,
      async (link) => {
        const { groupId } = this.options;
        const coordinator =
          this.coordinators.get(link) ?? (await (await link.ready()).findGroupCoordinator({ groupId }));
        this.coordinators.set(link, coordinator);
        const answer = request(coordinator);
        await answer.catch((error) => (GROUP_ERRORS.includes(errorCodeOf(error)) ? undefined : Promise.reject(error)));
        return { answer };
      },
      extraMs,
    );
    return answer;
  }
}

/** Splits each topic among the members that want it. kafkajs's assigner would give all of them the leader's topics. */
async function assignRanges(link: Link, members: readonly { memberId: string; memberMetadata: Buffer }[]) {
  const shares = members
    .map(({ memberId, memberMetadata }) => ({
      memberId,
      topics: MemberMetadata.decode(memberMetadata)?.topics ?? [],
      assignment: {} as Record<string, number[]>,
    }))
    .sort((a, b) => (a.memberId < b.memberId ? -1 : 1));
  const topics = [...new Set(shares.flatMap((share) => share.topics))];
  const cluster = await link.ready(topics);
  for (const topic of topics) {
    const takers = shares.filter((share) => share.topics.includes(topic));
    const count = cluster.findTopicPartitionMetadata(topic).length;
    for (let partition = 0; partition < count; partition++) {
      const { assignment } = takers[Math.floor((partition * takers.length) / count)];
      assignment[topic] = [...(assignment[topic] ?? []), partition];
    }
  }
  return shares.map(({ memberId, assignment }) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: NO_DATA }),
  }));
}
