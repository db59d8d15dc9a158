import type { Env } from "../../env/env.js";
import type { Reply, Request } from "../../wire/apis.js";
import { CODE } from "../../wire/error-codes.js";

interface MemberRecord {
  readonly id: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  readonly protocolType: string;
  readonly protocols: Request<"JoinGroup">["protocols"];
  assignment: string;
}

interface Member {
  record: MemberRecord;
  heardAtMs: number;
  answerJoin?: (reply: Reply<"JoinGroup">) => void;
  answerSync?: (reply: Reply<"SyncGroup">) => void;
}

/** What must survive a restart, above all so that no generation is handed out twice. */
export interface GroupSnapshot {
  readonly id: string;
  readonly generation: number;
  readonly stable: boolean;
  readonly members: MemberRecord[];
}

interface Claim {
  readonly memberId: string;
  readonly generationId: number;
}

/** One consumer group under the classic protocol: all join, the leader assigns, all sync. */
export class Group {
  private phase: "stable" | "joining" | "syncing" = "stable";
  private phaseDeadlineMs = 0;
  private generation = 0;
  private leaderId = "";
  private members = new Map<string, Member>();

  constructor(
    private readonly env: Env,
    private readonly id: string,
    private readonly save: (snapshot: GroupSnapshot) => void,
  ) {}

  restore({ generation, stable, members }: GroupSnapshot): void {
    this.generation = generation;
    this.members = new Map(members.map((record) => [record.id, { record, heardAtMs: this.nowMs() }]));
    this.enter(stable ? "stable" : "joining");
  }

  has(memberId: string): boolean {
    return this.members.has(memberId);
  }

  accepts({ protocolType, protocols, memberId }: Request<"JoinGroup">): boolean {
    const others = this.records().filter(({ id }) => id !== memberId);
    return (
      others.every((other) => other.protocolType === protocolType) &&
      protocols.some(({ name }) => others.every((other) => speaks(other, name)))
    );
  }

  join(id: string, request: Request<"JoinGroup">): Promise<Reply<"JoinGroup">> {
    const { sessionTimeoutMs, protocolType, protocols } = request;
    const rebalanceTimeoutMs = request.rebalanceTimeoutMs < 0 ? sessionTimeoutMs : request.rebalanceTimeoutMs;
    return new Promise((answerJoin) => {
      this.dismiss(this.members.get(id), CODE.REBALANCE_IN_PROGRESS);
      const record = { id, sessionTimeoutMs, rebalanceTimeoutMs, protocolType, protocols, assignment: "" };
      this.members.set(id, { record, heardAtMs: this.nowMs(), answerJoin });
      this.rebalance();
    });
  }

  sync(request: Request<"SyncGroup">): Reply<"SyncGroup"> | Promise<Reply<"SyncGroup">> {
    const errorCode = this.heartbeat(request);
    if (errorCode !== CODE.NONE) return { errorCode };
    if (this.phase === "syncing" && request.memberId === this.leaderId) this.distribute(request.assignments);
    const member = this.members.get(request.memberId) as Member;
    if (this.phase === "stable") return { assignment: member.record.assignment };
    return new Promise((answerSync) => {
      this.dismiss(member, CODE.REBALANCE_IN_PROGRESS);
      member.answerSync = answerSync;
    });
  }

  heartbeat(claim: Claim): number {
    const errorCode = this.identify(claim);
    return errorCode === CODE.NONE && this.phase === "joining" ? CODE.REBALANCE_IN_PROGRESS : errorCode;
  }

  leave(memberId: string): number {
    if (!this.has(memberId)) return CODE.UNKNOWN_MEMBER_ID;
    this.remove(memberId, "left");
    this.rebalance();
    return CODE.NONE;
  }

  /** A commit from outside the group needs it to be empty, unless it is an old client's transactional one. */
  admitCommit(claim: Claim, transactional: boolean): number {
    if (claim.generationId < 0 && (this.members.size === 0 || (transactional && claim.memberId === ""))) {
      return CODE.NONE;
    }
    const errorCode = this.identify(claim);
    return errorCode === CODE.NONE && !transactional && this.phase === "syncing"
      ? CODE.REBALANCE_IN_PROGRESS
      : errorCode;
  }

  evictSilent(): void {
    const nowMs = this.nowMs();
    const overdue = this.phase !== "stable" && nowMs > this.phaseDeadlineMs;
    const silent = [...this.members.values()].filter(
      ({ record, heardAtMs, answerJoin, answerSync }) =>
        !answerJoin && !answerSync && (overdue || nowMs - heardAtMs > record.sessionTimeoutMs),
    );
    for (const { record } of silent) this.remove(record.id, "timed out");
    if (silent.length > 0) this.rebalance();
  }

  private identify({ memberId, generationId }: Claim): number {
    const member = this.members.get(memberId);
    if (!member) return CODE.UNKNOWN_MEMBER_ID;
    if (generationId !== this.generation) return CODE.ILLEGAL_GENERATION;
    member.heardAtMs = this.nowMs();
    return CODE.NONE;
  }

  private rebalance(): void {
    const members = [...this.members.values()];
    if (this.phase !== "joining") {
      for (const member of members) if (member.answerSync) this.dismiss(member, CODE.REBALANCE_IN_PROGRESS);
      this.enter("joining");
    }
    if (members.every(({ answerJoin }) => answerJoin)) this.startGeneration();
  }

  private startGeneration(): void {
    const records = this.records();
    this.generation++;
    if (!this.has(this.leaderId)) this.leaderId = records[0]?.id ?? "";
    this.enter(records.length === 0 ? "stable" : "syncing");
    this.persist();
    this.env.log(
      `group ${JSON.stringify(this.id)} is at generation ${this.generation}, with ${records.length} members`,
    );

    const protocolName = records[0]?.protocols.find(({ name }) => records.every((r) => speaks(r, name)))?.name;
    const roster = records.map(({ id, protocols }) => ({
      memberId: id,
      metadata: protocols.find(({ name }) => name === protocolName)?.metadata,
    }));
    for (const [memberId, member] of this.members) {
      const { generation: generationId, leaderId } = this;
      member.answerJoin?.({
        generationId,
        protocolName,
        leaderId,
        memberId,
        members: memberId === leaderId ? roster : [],
      });
      this.members.set(memberId, { record: member.record, heardAtMs: this.nowMs() });
    }
  }

  private distribute(assignments: Request<"SyncGroup">["assignments"]): void {
    for (const [id, { record, answerSync }] of this.members) {
      record.assignment = assignments.find(({ memberId }) => memberId === id)?.assignment ?? "";
      answerSync?.({ assignment: record.assignment });
      this.members.set(id, { record, heardAtMs: this.nowMs() });
    }
    this.enter("stable");
    this.persist();
  }

  private remove(memberId: string, reason: string): void {
    this.env.log(`${JSON.stringify(memberId)} ${reason}`);
    this.dismiss(this.members.get(memberId), CODE.UNKNOWN_MEMBER_ID);
    this.members.delete(memberId);
  }

  /** Ends the requests that a member has waiting. */
  private dismiss(member: Member | undefined, errorCode: number): void {
    if (!member) return;
    member.answerJoin?.({ errorCode });
    member.answerSync?.({ errorCode });
    member.answerJoin = undefined;
    member.answerSync = undefined;
    member.heardAtMs = this.nowMs();
  }

  private enter(phase: Group["phase"]): void {
    this.phase = phase;
    this.phaseDeadlineMs = this.nowMs() + Math.max(0, ...this.records().map((record) => record.rebalanceTimeoutMs));
  }

  private persist(): void {
    this.save({ id: this.id, generation: this.generation, stable: this.phase === "stable", members: this.records() });
  }

  private records(): MemberRecord[] {
    return [...this.members.values()].map(({ record }) => record);
  }

  private nowMs(): number {
    return this.env.clock.monotonicMs();
  }
}

function speaks({ protocols }: MemberRecord, protocol: string): boolean {
  return protocols.some(({ name }) => name === protocol);
}
