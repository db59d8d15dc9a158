import type { Random } from "../../env/random.js";
import { APIS, type ApiName, type Reply, type Request, TRANSACTION_V2 } from "../../wire/apis.js";
import { CODE } from "../../wire/error-codes.js";
import type { AgentInfo } from "../services.js";
import { type Lease, whenUnavailable } from "./lease.js";

/** Tells clients what the cluster speaks and holds, and whom to talk to. */
export class Discovery {
  /** Topics are never deleted or resized, so what was learned once stays true. */
  private partitionCounts = new Map<string, number>();

  constructor(
    private readonly random: Random,
    private readonly lease: Lease,
    private readonly transactionVersion: number,
  ) {}

  apiVersions(): Reply<"ApiVersions"> {
    const name = "transaction.version";
    const level = this.transactionVersion;
    const firstV2: Partial<Record<ApiName, number>> = level < 2 ? TRANSACTION_V2 : {};
    return {
      apis: Object.entries(APIS).map(([api, { key, versions }]) => ({
        key,
        firstVersion: versions[0],
        lastVersion: (firstV2[api as ApiName] ?? versions[1] + 1) - 1,
      })),
      supportedFeatures: [{ name, minLevel: 1, maxLevel: 2 }],
      featuresEpoch: 0,
      finalizedFeatures: [{ name, minLevel: level, maxLevel: level }],
    };
  }

  async metadata({ topics }: Request<"Metadata">): Promise<Reply<"Metadata">> {
    const current = topics?.every(({ name }) => this.partitionCounts.has(name)) || (await this.refresh());
    const { self, agents } = this.lease;
    const leaderId = this.contact().nodeId;
    return {
      brokers: [self, ...agents.filter(({ nodeId }) => nodeId !== self.nodeId)],
      clusterId: "weirtest-builtin",
      controllerId: leaderId,
      topics: (topics?.map(({ name }) => name) ?? [...this.partitionCounts.keys()]).map((name) => {
        const length = this.partitionCounts.get(name);
        if (!length) return { name, errorCode: current ? CODE.UNKNOWN_TOPIC_OR_PARTITION : CODE.LEADER_NOT_AVAILABLE };
        const replicas = [leaderId];
        return {
          name,
          partitions: Array.from({ length }, (_, index) => ({ index, leaderId, replicas, inSyncReplicas: replicas })),
        };
      }),
    };
  }

  /** Any agent can serve anything, so each names itself, unless it has no lease and another might. */
  contact(): AgentInfo {
    const { self, agents, isHeld } = this.lease;
    const others = agents.filter(({ nodeId }) => nodeId !== self.nodeId);
    return isHeld || others.length === 0 ? self : this.random.pick(others);
  }

  private refresh(): Promise<boolean> {
    return this.lease.call("topics", {}).then(
      (counts) => {
        this.partitionCounts = new Map(counts);
        return true;
      },
      whenUnavailable(() => false),
    );
  }
}
