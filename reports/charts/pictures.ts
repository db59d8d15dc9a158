import type { Markup } from "../markup.js";
import type { Card, Proof, Story } from "../story/story.js";
import { cyclePicture } from "./cycle.js";
import { pathPicture, type Stop, stage } from "./path.js";

const MAX_STALLED_NODES = 8;

/** The picture that suits an anomaly. */
export function pictureOf(story: Story, name: string, proof: Proof | Card): Markup | undefined {
  const { example } = proof;
  if (example.cycle) return cyclePicture(story, proof, example.cycle);
  if (name === "stalled") return stallPicture(proof);
  return story.view.picture?.(story, name, proof);
}

function stallPicture(proof: Proof | Card): Markup {
  const vias = "affected" in proof ? proof.affected[0].items.map(({ claim }) => claim.via) : [proof.example.via];
  const stops = vias.map(
    (via): Stop => ({ state: "hole", text: "still failing", detail: via ? `through ${via}` : "" }),
  );
  const stages = [
    stage("Faults", "plain", "all healed", "and the recovery time allowed"),
    { title: "A fresh client's work", stops: stops.slice(0, MAX_STALLED_NODES) },
  ];
  return pathPicture(stages, "With no fault left, the system should work again.");
}
