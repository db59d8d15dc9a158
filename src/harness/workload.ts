import type { Client, ClientOptions, ClientSettings } from "../clients/client.js";
import type { Address, Env } from "../env/env.js";
import type { Completion, Header, Operation } from "../history/event.js";
import type { HistoryWriter } from "../history/writer.js";
import type { Gen } from "./generators.js";

/** A node that clients can start from. */
export interface EntryPoint {
  readonly node: string;
  readonly address: Address;
}

/** What a workload has to work with during one run. */
export interface RunContext {
  readonly env: Env;
  readonly history: HistoryWriter;
  /** Begins the name of every topic, group and transactional id, so that the run touches nobody else's. */
  readonly prefix: string;
  readonly settings: ClientSettings;
  readonly entryPoints: readonly EntryPoint[];
  /** How long a correct system may go without progress once the faults are healed. */
  readonly patienceMs: number;
  /** Starts the nodes that wait for the workload's topics, and resolves once they are ready. */
  startLateNodes(): Promise<void>;
  /** The same nodes, each with how often it has ended by itself. */
  lateNodes(): { readonly name: string; readonly exits: number }[];
  /** An error that says what a node did, and quotes the end of its log. */
  blame(node: string, what: string): Promise<Error>;
  /** A process number that has not been used. */
  newProcess(): number;
  openClient(process: number, overrides?: Partial<ClientOptions>): Client;
}

/** One process: it does one operation at a time, and is closed after one whose outcome is unknown. */
export interface Worker {
  /** Reports a failure of the system in the completion. A rejection is a bug, and ends the run. */
  invoke(operation: Operation): Promise<Completion>;
  close(): Promise<void>;
}

/** What a workload asks of the system, beyond plain sends and polls. */
export interface Features {
  readonly transactions: boolean;
  readonly groups: boolean;
  readonly offsetCommits: boolean;
}

export const PLAIN: Features = { transactions: false, groups: false, offsetCommits: false };

export interface Workload {
  readonly name: string;
  readonly features: Features;
  /** The flag that makes it do without a feature, where there is one. */
  readonly flagsWithout?: { readonly [feature in keyof Features]?: string };
  /** Goes into the history's header, for the checker. */
  readonly options: Header["options"];
  readonly operations: Gen<Operation>;
  /** Whether an operation sets up state, such as an assignment, that a worker's next process should set up again. */
  isStanding(operation: Operation): boolean;
  /** Called once the system is ready, before any operation or fault. */
  start(run: RunContext): Promise<Session>;
}

export interface Session {
  openWorker(slot: number, process: number): Worker;
  /** One more operation for a worker whose time is over, if the run has yet to show that something works. */
  overtime?(slot: number): Operation | undefined;
  /** Called once the workers have ended and the faults are healed: the recovery check and the final reads. */
  finish(): Promise<void>;
}
