import type { Example } from "../../checkers/result.js";
import type { Markup } from "../markup.js";
import type { Proof, Story } from "../story/story.js";
import { cyclePicture } from "./cycle.js";
import { pathPicture, stage } from "./path.js";

/** The picture that suits an anomaly. */
export function pictureOf(story: Story, name: string, proof: Proof): Markup | undefined {
  const { example } = proof;
  if (example.cycle) return cyclePicture(example, example.cycle);
  if (name === "stalled") return stallPicture(example);
  return story.view.picture?.(story, name, proof);
}

function stallPicture({ sentence, via, operations: [check] }: Example): Markup {
  const stages = [
    stage("Faults", "right", "all healed", "and the recovery time allowed"),
    stage("A recovery check", "plain", `process ${check.process}`, via === undefined ? "" : `through ${via}`),
    stage("Service", "hole", "still failing", `line ${check.line}`),
  ];
  return pathPicture(stages, sentence, "With no fault left, the system should work again.");
}
