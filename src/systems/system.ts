import type { Env } from "../env/env.js";
import type { NodeSpec, Program, Site } from "../hosts/hosts.js";

/** The port of a node that speaks the Kafka protocol to clients. */
export const KAFKA_PORT = "kafka";

/** How to start a system under test. */
export interface System {
  readonly nodes: readonly NodeSpec[];
  readonly replicationFactor: number;
  readonly startTimeoutMs: number;
  /** How long it may rightly take to serve again after the faults end, its clean-up of transactions included. */
  readonly recoveryMs: number;
  program(node: NodeSpec, site: Site): Program;
  isReady(env: Env, node: NodeSpec, site: Site): Promise<boolean>;
  /** The node's own reading of its wall clock, or undefined if it does not answer. */
  wallMs(env: Env, node: NodeSpec, site: Site): Promise<number | undefined>;
}
