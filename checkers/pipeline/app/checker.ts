import type { Header } from "../../../src/history/event.js";
import type { Archive } from "../../../src/history/read.js";
import type { Check, Checker, Judgement } from "../../checker.js";
import { Findings } from "../../findings.js";
import { judgePipeline } from "../checker.js";
import { abortedOutputs, unfoundedOutputs } from "../coverage.js";
import { deriveFacts } from "../facts.js";
import type { PipelineSummary } from "../summary.js";
import { appFacts, duplicateOutputs, fanOutDoubts, missingOutputs, reorderedOutputs } from "./coverage.js";
import { explain } from "./explain.js";
import { AppHistory } from "./history.js";

export const appChecker = (header: Header | undefined): Checker => new AppChecker(header);

/** Checks of our own jobs, which would only clutter the evidence. */
const OF_JOBS = ["wrong-state", "wrong-window"];

class AppChecker extends AppHistory implements Checker {
  judge(archive: Archive): Judgement {
    const facts = appFacts(deriveFacts(this, this.builder.finish()), this);
    const judgement = judgePipeline(facts, archive, () => {
      const order = reorderedOutputs(facts);
      const findings = [
        missingOutputs(facts),
        duplicateOutputs(facts),
        abortedOutputs(facts),
        unfoundedOutputs(facts),
        order.findings,
        this.brokenInvariants(),
      ];
      return { findings, doubts: [...order.doubts, ...fanOutDoubts(facts)] };
    });
    const unordered = { judged: 0, whyNone: "the file does not say ordered: true" };
    const checks = judgement.checks
      .filter(({ anomalies }) => !OF_JOBS.includes(anomalies[0]))
      .map((check) =>
        check.anomalies[0] === "reordered-output" && !this.shape.ordered ? { ...check, ...unordered } : check,
      );
    const summary = judgement.extras?.pipeline as PipelineSummary;
    return {
      ...judgement,
      checks: [...checks, this.invariantCheck(facts.knowsOutput)],
      extras: { pipeline: { ...summary, explanations: explain(facts, judgement.findings) } },
    };
  }

  private brokenInvariants(): Findings {
    const broken = this.invariants.filter(({ error }) => error !== undefined);
    const findings = new Findings("broken-invariant", ({ op }, index) => ({
      sentence: `The invariant "${broken[index].name}" does not hold: ${broken[index].error}`,
      operations: [["check", op]],
    }));
    for (const { op } of broken) findings.add({ op });
    return findings;
  }

  private invariantCheck(hasEnded: boolean): Check {
    const { invariants: names } = this.shape;
    const skipped = names.find((name) => !this.invariants.some((outcome) => outcome.name === name));
    const reason = `The run was cut off before it checked the invariant "${skipped}". Let it run to its end.`;
    return {
      name: "The file's invariants",
      anomalies: ["broken-invariant"],
      judged: this.invariants.length,
      unit: "invariant",
      whyNone: names.length > 0 ? "the run did not come to them" : "it has none",
      doubts: hasEnded && skipped !== undefined ? [{ reason, about: "broken-invariant" }] : [],
    };
  }
}
