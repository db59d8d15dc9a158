import type { Address } from "../env/env.js";

/** The harness and its clients, as the source of a connection. They are never partitioned from a node. */
export const CLIENTS = "clients";

export interface NodeSpec {
  readonly name: string;
  readonly role: string;
  /** The names of the ports that it listens on. */
  readonly ports: readonly string[];
}

export type Program =
  | { readonly kind: "builtin"; readonly name: string; readonly config: object }
  | { readonly kind: "command"; readonly argv: readonly string[]; readonly env?: Readonly<Record<string, string>> };

/** A direction in which nothing gets through. */
export type Cut = readonly [from: string, to: string];

export type ProcessState = "running" | "paused" | "down";

/** Where things are. A system needs no more than this to configure its nodes. */
export interface Site {
  listenAddress(node: string, port: string): Address;
  /** How `from`, a node or `CLIENTS`, reaches a port. It may be the address of a proxy. */
  address(from: string, node: string, port: string): Address;
  /** The node's working folder, which outlives its processes. */
  dataFolder(node: string): string;
}

export interface HostsRequest {
  readonly nodes: readonly NodeSpec[];
  /** These cost speed, so they are set up only for the runs that ask. */
  readonly partitions: boolean;
  readonly clockSkew: boolean;
  /** Called when a node ends without having been killed. */
  onExit(node: string, status: string): void;
  /** Called when the hosts themselves break. */
  onFailure(error: Error): void;
}

/** Machines for one run. Every call has a deadline. */
export interface Hosts extends Site {
  setUp(request: HostsRequest): Promise<void>;
  /** Resolves once the process exists, not once it is ready. Its output is added to the node's log. */
  start(node: string, program: Program): Promise<void>;
  /** Resolves once the process is gone. */
  kill(node: string): Promise<void>;
  pause(node: string): Promise<void>;
  resume(node: string): Promise<void>;
  /** As the operating system sees it. */
  state(node: string): Promise<ProcessState>;
  setClockOffset(node: string, offsetMs: number): Promise<void>;
  /** Replaces all cuts; none heals the network. */
  setCuts(cuts: readonly Cut[]): Promise<void>;
  /** Whether a real exchange between two nodes works. */
  probe(from: string, to: string): Promise<boolean>;
  logTail(node: string, lineCount: number): Promise<string[]>;
  /** Leaves nothing behind but the logs. It is safe after a failed `setUp`. */
  tearDown(): Promise<void>;
}
