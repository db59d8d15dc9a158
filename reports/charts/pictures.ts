import type { AnomalyName } from "../../checkers/catalogue.js";
import type { Example } from "../../checkers/result.js";
import type { Markup } from "../markup.js";
import type { Proof, Story } from "../story/story.js";
import { cyclePicture } from "./cycle.js";
import { messagesPicture } from "./messages.js";
import { offsetGrid } from "./offset-grid.js";
import { pathPicture, stage } from "./path.js";
import { recordPath } from "./record-path.js";
import { transactionPicture } from "./transaction.js";

/** The picture that suits an anomaly. */
export function pictureOf({ analysis: { queue, result } }: Story, name: AnomalyName, proof: Proof): Markup | undefined {
  const { example } = proof;
  if (example.cycle) return cyclePicture(example, example.cycle);
  if (example.committedOffset) return offsetCommitPicture(example, example.committedOffset);
  if (name === "stalled") return stallPicture(example);
  if (result.pipeline) return recordPath(name, result.pipeline.job, example);
  if (result.ordering) return messagesPicture(name, example);
  if (queue === undefined) return undefined;
  if (name === "torn-transaction" || name === "G1a") return transactionPicture(queue, proof);
  return offsetGrid(queue, proof) ?? undeliveredPicture(example);
}

function offsetCommitPicture(example: Example, { found, offered }: NonNullable<Example["committedOffset"]>): Markup {
  const [transaction, read] = example.operations;
  const ending = transaction.outcome === "ok" ? "committed" : "failed or aborted";
  const stages = [
    stage("The transaction offered", "plain", `offset ${offered}`, `key ${example.key}`),
    stage("It ended", "plain", ending, `process ${transaction.process}, line ${transaction.line}`),
    stage("The group holds", "wrong", found === null ? "no offset" : `offset ${found}`, `line ${read.line}`),
  ];
  return pathPicture(
    stages,
    example.sentence,
    "A group's offset should move if, and only if, the transaction commits.",
  );
}

function stallPicture({ sentence, via, operations: [check] }: Example): Markup {
  const stages = [
    stage("Faults", "right", "all healed", "and the recovery time allowed"),
    stage("A recovery check", "plain", `process ${check.process}`, via === undefined ? "" : `through ${via}`),
    stage("Service", "hole", "still failing", `line ${check.line}`),
  ];
  return pathPicture(stages, sentence, "With no fault left, the system should work again.");
}

/** For a record whose offset nobody reported, and so has no place in a grid. */
function undeliveredPicture({ sentence, records = [], operations: [sender] }: Example): Markup | undefined {
  if (records.length === 0) return undefined;
  const stages = [
    stage("Sent", "plain", `value ${JSON.stringify(records[0].value)}`, `to key ${records[0].key}`),
    stage("Committed", "right", "at an unknown offset", `process ${sender.process}, line ${sender.line}`),
    stage("Read back", "hole", records[0].role, "by a final read"),
  ];
  return pathPicture(stages, sentence, "The record's way from its producer to a consumer.");
}
