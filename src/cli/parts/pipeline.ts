import { Option } from "commander";
import { GUARANTEES, type Guarantee, JOBS, type JobName } from "../../../checkers/pipeline/contract.js";
import type { InputShape } from "../../../workloads/pipeline/generator.js";
import { pipelineWorkload } from "../../../workloads/pipeline/index.js";
import { assignmentOf, type Pipeline } from "../../../workloads/pipeline/pipeline.js";
import { UserError } from "../../env/errors.js";
import type { System } from "../../systems/system.js";
import { choiceFlag, decimalFlag, numberFlag, pairsFlag } from "../flags.js";
import { builtinEngine } from "./engine.js";
import { ownPipeline } from "./own-pipeline.js";
import type { RunOptions } from "./part.js";
import { definedPipeline } from "./processor.js";
import type { Stage, WorkloadPart } from "./workloads.js";

interface PipelineFlags {
  readonly job?: JobName;
  readonly batch?: number;
  readonly hotShare?: number;
  readonly parallelism?: number;
  readonly pipeline?: string;
  readonly guarantee?: Guarantee;
  readonly engine?: Readonly<Record<string, string>>;
}

export type PipelineOptions = RunOptions &
  PipelineFlags &
  InputShape &
  Required<Pick<PipelineFlags, "job" | "parallelism">>;

/** What lies between the two topics. */
export interface PipelinePart extends Omit<WorkloadPart, "workload"> {
  readonly pipeline: Pipeline;
}

/** Not given to the flags themselves, so that one which is given to another workload can be told. */
const DEFAULTS = { job: "keyed", batch: 5, hotShare: 0.3, parallelism: 2 } as const;

export function pipelineFlags(): Option[] {
  const withDefault = (text: string, value: string | number): string => `${text} (default: ${value})`;
  return [
    choiceFlag("--job <name>", withDefault("what the pipeline computes", DEFAULTS.job), JOBS),
    numberFlag("--batch <n>", withDefault("the pipeline's inputs in one operation", DEFAULTS.batch), 1, 5000),
    decimalFlag("--hot-share <p>", withDefault("the share of its inputs on one key", DEFAULTS.hotShare), 0, 1),
    numberFlag(
      "--parallelism <n>",
      withDefault("its subtasks, or copies of your program", DEFAULTS.parallelism),
      1,
      16,
    ),
    new Option("--pipeline <command>", "test this program instead of the built-in engine"),
    choiceFlag("--guarantee <name>", withDefault("the engine's mode", GUARANTEES[0]), GUARANTEES),
    pairsFlag("--engine <key=value>", "a setting of the built-in engine; may be repeated"),
  ];
}

export function refusePipelineFlags(options: RunOptions): void {
  const given = pipelineFlags().find((flag) => options[flag.attributeName()] !== undefined);
  if (given) throw new UserError(`${given.long} is for the pipeline workload; add --workload pipeline`);
}

export async function makePipeline(given: RunOptions, broker: System, stage: Stage): Promise<WorkloadPart> {
  const options = { ...DEFAULTS, ...given } as PipelineOptions;
  const assignment = assignmentOf(options.job, stage.prefix);
  if (stage.processor && options.pipeline !== undefined) {
    throw new UserError(`--system ${options.system} is a pipeline already, so it cannot go with --pipeline`);
  }
  const processor = stage.processor ?? ownPipeline(options, stage);
  const { pipeline, ...added } = processor
    ? await definedPipeline(processor, options, assignment, broker, stage.hosts)
    : builtinEngine(options, assignment, broker, stage.hosts);
  return { workload: pipelineWorkload(options, assignment, pipeline), ...added };
}
