import type { QueueFacts } from "../../checkers/queue/facts.js";
import type { Example } from "../../checkers/result.js";
import { pathPicture, stage } from "../charts/path.js";
import type { Markup } from "../markup.js";
import type { Proof } from "../story/story.js";
import { offsetGrid } from "./offset-grid.js";
import { transactionPicture } from "./transaction.js";

export function queuePicture(facts: QueueFacts, name: string, proof: Proof): Markup | undefined {
  const { example } = proof;
  if (example.committedOffset) return offsetCommitPicture(example, example.committedOffset);
  if (name === "torn-transaction" || name === "G1a") return transactionPicture(facts, proof);
  return offsetGrid(facts, proof) ?? undeliveredPicture(example);
}

function offsetCommitPicture(example: Example, { found, offered }: NonNullable<Example["committedOffset"]>): Markup {
  const [transaction, read] = example.operations;
  const ending = transaction.outcome === "ok" ? "committed" : "failed or aborted";
  const stages = [
    stage("The transaction offered", "plain", `offset ${offered}`, `key ${example.key}`),
    stage("It ended", "plain", ending, `process ${transaction.process}, line ${transaction.line}`),
    stage("The group holds", "wrong", found === null ? "no offset" : `offset ${found}`, `line ${read.line}`),
  ];
  return pathPicture(stages, "A group's offset should move if, and only if, the transaction commits.");
}

/** For a record whose offset nobody reported, and so has no place in a grid. */
function undeliveredPicture({ records = [], operations: [sender] }: Example): Markup | undefined {
  if (records.length === 0) return undefined;
  const stages = [
    stage("Sent", "plain", `value ${JSON.stringify(records[0].value)}`, `to key ${records[0].key}`),
    stage("Committed", "right", "at an unknown offset", `process ${sender.process}, line ${sender.line}`),
    stage("Read back", "hole", records[0].role, "by a final read"),
  ];
  return pathPicture(stages, "The record's way from its producer to a consumer.");
}
