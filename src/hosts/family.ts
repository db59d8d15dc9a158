import { readdirSync, readFileSync } from "node:fs";
import { inspectProcess, killNode, signalGroup, statFields } from "./processes.js";

/** All that one start of a local node has started, also what left its process group, as `setsid` does. */
export interface Family {
  /** The leader of its group. Absent once that id may have gone to another process. */
  readonly pid?: number;
  /** A random value of `MARK_VARIABLE`, which only its processes inherit. Older ledgers have none. */
  readonly mark?: string;
  /** When the leader started. No older process is looked into. */
  readonly started: string;
}

export const MARK_VARIABLE = "WEIRTEST_NODE_MARK";
/** Each round stops what the processes of the one before had just started. */
const MAX_ROUNDS = 100;

/** Returns the ids of the processes that it stopped. */
export function pauseFamily(family: Family): number[] {
  if (family.pid !== undefined) signalGroup(family.pid, "SIGSTOP");
  const stopped = new Set<number>();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const fresh = membersOf(family).filter((pid) => !stopped.has(pid));
    if (fresh.length === 0) break;
    signalEach(fresh, "SIGSTOP");
    for (const pid of fresh) stopped.add(pid);
  }
  return [...stopped];
}

export function resumeFamily(family: Family): void {
  signalEach(membersOf(family), "SIGCONT");
  if (family.pid !== undefined) signalGroup(family.pid, "SIGCONT");
}

/** Sends each of them one SIGTERM, and returns their ids. */
export function terminateFamily(family: Family): number[] {
  const members = membersOf(family);
  if (members.length > 0 || family.pid === undefined) signalEach(members, "SIGTERM");
  else signalGroup(family.pid, "SIGTERM");
  return members;
}

/** Stops them first, since a child that has no mark is known only for as long as its parent lives. */
export function killFamily(family: Family): number[] {
  const members = pauseFamily(family);
  signalEach(members, "SIGKILL");
  if (family.pid !== undefined) killNode(family.pid);
  return members;
}

/** The id that the leader has here, given the one that it has in its own pid namespace. */
export function leaderFromOutside({ pid, mark }: Family): number | undefined {
  const isLeader = (outer: string): boolean => {
    try {
      const ids = /^NSpid:(.*)$/m.exec(readFileSync(`/proc/${outer}/status`, "latin1"))?.[1].split("\t");
      if (ids?.at(-1) !== String(pid)) return false;
      return readFileSync(`/proc/${outer}/environ`, "latin1").includes(`${MARK_VARIABLE}=${mark}`);
    } catch {
      return false;
    }
  };
  const found = readdirSync("/proc").find((entry) => /^\d+$/.test(entry) && isLeader(entry));
  return found === undefined ? undefined : Number(found);
}

/** Kills what is left of a node that a ledger names, and says whether there was anything. */
export function killNoted({ pid, started, mark }: Readonly<Record<string, unknown>>): boolean {
  const now = inspectProcess(Number(pid));
  const leader = now.state !== "down" && now.started === started ? Number(pid) : undefined;
  const killed = killFamily({
    pid: leader,
    started: String(started),
    mark: typeof mark === "string" ? mark : undefined,
  });
  return leader !== undefined || killed.length > 0;
}

/** The group, the marked processes, and the descendants of both. Without /proc, only the group can be reached. */
function membersOf({ pid: leader, mark, started }: Family): number[] {
  if (process.platform !== "linux") return [];
  const members = new Set<number>();
  const children = new Map<number, number[]>();
  for (const pid of readdirSync("/proc").map(Number).filter(Number.isInteger)) {
    try {
      const { 0: state, 1: parent, 2: group, 19: ticks } = statFields(pid);
      if (state === "Z" || Number(ticks) < Number(started) || pid === process.pid) continue;
      children.set(Number(parent), [...(children.get(Number(parent)) ?? []), pid]);
      if (Number(group) === leader || (mark !== undefined && hasMark(pid, mark))) members.add(pid);
    } catch {
      // It has just ended, or it is another user's.
    }
  }
  for (const pid of members) for (const child of children.get(pid) ?? []) members.add(child);
  return [...members];
}

function hasMark(pid: number, mark: string): boolean {
  return `\0${readFileSync(`/proc/${pid}/environ`, "latin1")}`.includes(`\0${MARK_VARIABLE}=${mark}\0`);
}

function signalEach(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended, or it has become another user's.
    }
  }
}
