import { renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { analyse } from "../../checkers/analyse.js";
import type { Result } from "../../checkers/result.js";
import { judgesFor } from "../core/judges.js";
import type { Registry } from "../core/registry.js";
import type { RunRequest } from "../core/request.js";
import { conclude, policyOf, record } from "../core/run.js";
import { UserError } from "../env/errors.js";
import { makeFolder } from "../env/real/folders.js";
import { HISTORY_FILE } from "../harness/run.js";
import type { Test } from "../harness/test.js";
import type { HostsPart } from "../parts/hosts.js";
import type { BuildContext } from "../parts/part.js";
import { outcomeOf } from "./coverage.js";
import { RefusalError } from "./ground.js";
import { KeptCluster } from "./kept-cluster.js";

export interface RealRun {
  readonly result: Result;
  readonly wasInterrupted: boolean;
  /** Only until the next run. */
  keep(folder: string): Promise<void>;
}

export interface Lodging {
  /** What the hosts must offer to the runs to come. */
  readonly needs: readonly string[];
  /** An application's state and settings belong to one run, so it gets new nodes. */
  readonly hasApplication: boolean;
}

/** Real runs one after another, in one scratch folder and, for as long as nothing goes wrong, on one cluster. */
export class RealRuns {
  private readonly cluster: KeptCluster;
  private readonly folder: string;

  constructor(
    private readonly registry: Registry,
    private readonly scratch: string,
    private readonly say: (message: string) => void,
  ) {
    this.cluster = new KeptCluster(join(scratch, "cluster"));
    this.folder = join(scratch, "run");
  }

  async run(request: RunRequest, { needs, hasApplication }: Lodging): Promise<RealRun> {
    const { registry, cluster, folder, say } = this;
    const { spec } = request;
    rmSync(folder, { recursive: true, force: true });
    const part = registry.hosts.get(spec.hosts.name) as HostsPart;
    const hosts = (context: BuildContext) =>
      cluster.lend((outDir) => part.create(spec.hosts.options, { ...context, outDir }), needs);
    const adjust = ({ system, ...test }: Test): Test => ({
      ...test,
      system: {
        ...system,
        isReady: async (env, node, site) => cluster.isInherited(node.name) || system.isReady(env, node, site),
      },
    });
    let hasBegun = false;
    function onBegin(): void {
      hasBegun = true;
    }
    try {
      const recording = await record(registry, request, folder, {
        say,
        onBegin,
        ...(!hasApplication && { hosts, adjust }),
      });
      const analysis = await analyse(join(folder, HISTORY_FILE), await judgesFor(spec.plugins), policyOf(request));
      analysis.close();
      const { result } = analysis;
      // What is left of a broken or a changed cluster must not be put down to the next run.
      const leavesNoTrace = spec.faults.requests.every(({ fault }) => registry.faults.get(fault)?.huntWeight);
      const isSound = ["valid", "thin"].includes(outcomeOf(result)) && leavesNoTrace;
      if (!isSound) await cluster.release(folder);
      async function keep(place: string): Promise<void> {
        makeFolder(dirname(place));
        renameSync(folder, place);
        await conclude(request, recording, place, { quiet: true });
      }
      return { result, wasInterrupted: recording.wasInterrupted, keep };
    } catch (error) {
      await cluster.release();
      throw error instanceof UserError && !hasBegun ? new RefusalError(error.message) : error;
    }
  }

  async close(): Promise<void> {
    await this.cluster.release();
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
