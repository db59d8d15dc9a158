/** Runs trials until the budget is spent or one fails, and keeps the record. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AnomalyDefinitions } from "../../checkers/anomaly.js";
import { policyOf } from "../../checkers/models.js";
import type { Result } from "../../checkers/result.js";
import { guaranteesHeld } from "../../reports/held.js";
import { huntPage } from "../../reports/hunt/page.js";
import {
  type Finding,
  faultCount,
  HUNT_FILE,
  HUNT_FORMAT,
  HUNT_VERSION,
  type HuntRecord,
  sum,
} from "../../reports/hunt/record.js";
import { forbiddenIn } from "../../reports/junit.js";
import { judgeOf } from "../../reports/view.js";
import { counted } from "../../reports/words.js";
import { judgesFor } from "../core/judges.js";
import { relinkReport } from "../core/relink.js";
import { REPLAY_FILE } from "../core/run-replay.js";
import { save } from "../core/save.js";
import { messageOf } from "../env/errors.js";
import { Coverage, outcomeOf } from "./coverage.js";
import { type Attempt, type Ground, RefusalError, type Tried } from "./ground.js";
import type { Search } from "./search.js";

export interface HuntSetting {
  readonly command: string;
  readonly outDir: string;
  readonly budgetSeconds: number;
  readonly keepsGoing: boolean;
  readonly shard: { readonly index: number; readonly count: number };
  readonly stop: AbortSignal;
  say(message: string): void;
  /** Makes the failure in a run directory smaller, and says what came of it. */
  shrink?(folder: string): Promise<string>;
}

const PUBLISH_EVERY_MS = 10_000;

export class Hunt {
  private readonly coverage = new Coverage();
  private readonly findings = new Map<string, Finding>();
  private readonly startMs = performance.now();
  private endMs: number | undefined;
  private publishedAtMs = 0;
  private simulatedMs = 0;
  private hasKeptDoubt = false;
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly search: Search,
    private readonly ground: Ground,
    private readonly setting: HuntSetting,
  ) {}

  /** It rejects only if an error ended the hunt before anything was found. */
  async run(): Promise<HuntRecord> {
    const { outDir, shrink, stop, say } = this.setting;
    this.publish();
    await this.ground.each(this.numbers(), (number, attempt) =>
      this.trial(number, attempt).catch((error) => {
        this.failure ??= { error };
      }),
    );
    this.endMs = performance.now();
    this.publish();
    if (this.failure && this.findings.size === 0) throw this.failure.error;
    for (const [kind, finding] of this.findings) {
      if (!shrink || stop.aborted || finding.replay === undefined) continue;
      say(`Shrinking the ${finding.anomaly} of trial ${finding.firstTrial}.`);
      const shrunk = await shrink(join(outDir, finding.folder)).catch(
        (error) => `It was not shrunk: ${messageOf(error)}`,
      );
      this.findings.set(kind, { ...finding, shrunk });
    }
    return this.publish();
  }

  /** For the live line. */
  progress(): string {
    if (this.endMs !== undefined) return "shrinking";
    const totals = this.coverage.totals();
    const counts = [
      counted(sum(Object.values(totals.trials)), "trial"),
      counted(faultCount(totals), "fault"),
      counted(totals.behaviours, "behaviour"),
      counted(this.findings.size, "finding"),
    ];
    return `${Math.round(this.seconds())} of ${this.setting.budgetSeconds} s: ${counts.join(", ")}`;
  }

  private seconds(): number {
    return Math.round((this.endMs ?? performance.now()) - this.startMs) / 1000;
  }

  /** The first trial always starts, and one that has started always ends. */
  private *numbers(): Iterable<number> {
    const { shard, budgetSeconds, keepsGoing, stop } = this.setting;
    for (let number = shard.index; !stop.aborted && !this.failure; number += shard.count) {
      yield number;
      if (this.seconds() >= budgetSeconds || (this.findings.size > 0 && !keepsGoing)) return;
    }
  }

  private async trial(number: number, attempt: Attempt): Promise<void> {
    const drawn = await this.search.trial(number);
    const tried = await attempt(drawn).catch((error) => {
      // A broker or a driver may turn out to lack what a trial drew.
      if (!(error instanceof RefusalError) || !this.search.varies) throw error;
      this.setting.say(`Trial ${number} could not be run: ${error.message}\nFrom here on, only the faults vary.`);
      this.search.varies = false;
      this.search.leftOut.set("varied settings", `trial ${number} could not be run: ${error.message.split("\n")[0]}`);
    });
    if (!tried) return;
    const { result } = tried;
    this.simulatedMs += tried.simulatedMs;
    this.coverage.add(number, result);
    for (const [fault, reason] of Object.entries(result.evidence.leftOut)) this.search.giveUp(fault, reason);
    const { anomalies } = judgeOf(result, await judgesFor(drawn.spec.plugins)).checker;
    if (result.valid === true)
      this.coverage.addHeld(guaranteesHeld(result, anomalies, policyOf(result.model, drawn.spec, anomalies).allows));
    if (result.valid === false) await this.note(number, tried, anomalies);
    else if (outcomeOf(result) === "undecided" && !this.hasKeptDoubt) {
      this.hasKeptDoubt = true;
      await tried.keep(join(this.setting.outDir, `trial-${number}`));
    }
    if (performance.now() - this.publishedAtMs > PUBLISH_EVERY_MS) this.publish();
  }

  /** Only the first trial of each kind is kept, which bounds the disk. */
  private async note(number: number, { result, keep }: Tried, definitions: AnomalyDefinitions): Promise<void> {
    const { outDir, keepsGoing, say } = this.setting;
    const [[anomaly, { examples }]] = forbiddenIn(result);
    const known = this.findings.get(anomaly);
    if (known) this.findings.set(anomaly, { ...known, trials: known.trials + 1 });
    if (known || (this.findings.size > 0 && !keepsGoing)) return;
    const folder = `trial-${number}`;
    const first = { trials: 1, firstTrial: number, afterSeconds: this.seconds(), folder };
    this.findings.set(anomaly, {
      anomaly,
      title: definitions[anomaly].title,
      sentence: examples[0].sentence,
      ...first,
      ...circumstancesOf(result),
    });
    say(`Trial ${number} found ${anomaly}.`);
    await keep(join(outDir, folder));
    const replay = existsSync(join(outDir, folder, REPLAY_FILE)) ? `${folder}/${REPLAY_FILE}` : undefined;
    this.findings.set(anomaly, { ...(this.findings.get(anomaly) as Finding), replay });
    this.publish();
  }

  /** Called on the way too, so that a hunt which is killed leaves files that are true, and no pass. */
  private publish(): HuntRecord {
    const { command, outDir, stop } = this.setting;
    const findings = [...this.findings.values()];
    const totals = this.coverage.totals();
    const crash = this.failure && messageOf(this.failure.error);
    const isCutShort = this.endMs === undefined || stop.aborted || crash !== undefined;
    const gaps = isCutShort ? ["The hunt ended before its budget was spent."] : this.coverage.gaps(this.search.named);
    const wasTried = (fault: string): boolean => totals.faults.some(({ name }) => name.split(":")[0] === fault);
    const record: HuntRecord = {
      format: HUNT_FORMAT,
      version: HUNT_VERSION,
      valid: findings.length > 0 ? false : gaps.length > 0 ? "unknown" : true,
      reasons: [...(findings.length > 0 ? [] : gaps), ...(crash ? [`An error ended the hunt: ${crash}`] : [])],
      crash,
      command,
      simulated: this.ground.isSimulated,
      seconds: this.seconds(),
      simulatedSeconds: Math.round(this.simulatedMs / 1000),
      ...totals,
      leftOut: Object.fromEntries([...this.search.leftOut].filter(([fault]) => !wasTried(fault))),
      findings,
    };
    save(join(outDir, HUNT_FILE), `${JSON.stringify(record, null, 2)}\n`);
    save(join(outDir, "report.html"), huntPage(record));
    relinkReport(outDir);
    this.publishedAtMs = performance.now();
    return record;
  }
}

function circumstancesOf(result: Result): Pick<Finding, "anomalies" | "workload" | "faults"> {
  return {
    anomalies: Object.fromEntries(forbiddenIn(result).map(([name, { count }]) => [name, count])),
    workload: result.workload,
    faults: result.evidence.faults.filter(({ worked }) => worked > 0).map(({ name }) => name),
  };
}
