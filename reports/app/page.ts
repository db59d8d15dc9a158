import { episodesOf } from "../../checkers/pipeline/app/episodes.js";
import { lanesOf, parseShape } from "../../checkers/pipeline/app/shape.js";
import type { Datum } from "../../src/history/datum.js";
import type { PageView } from "../page-view.js";
import { PIPELINE_PAGE } from "../pipeline/page.js";
import { recordPath } from "../pipeline/record-path.js";
import { checklistSection } from "./checklist.js";
import { momentsSection } from "./moments.js";

export const APP_PAGE: PageView = {
  ...PIPELINE_PAGE,
  tested: (broker, { options }) => `${options.app} and ${broker}`,
  sectionsAfterVerdict(story) {
    const episodes = episodesOf(story.analysis.timeline);
    return [
      ["moments", "Why", momentsSection(story, episodes)],
      ["checklist", "Faults", checklistSection(story, episodes)],
    ];
  },
  picture({ analysis: { archive } }, name, { example }) {
    const shape = parseShape(archive.header?.options.app as Datum | undefined);
    const lanes = { input: lanesOf(shape.inputs), output: lanesOf(shape.outputs) };
    const namePartition = (role: "input" | "output", partition: number) => {
      const { at } = lanes[role][partition];
      return at && `${at.topic}/${at.partition}`;
    };
    const lane = lanes.input[Number(example.records?.find(({ role }) => role === "input")?.key)];
    return recordPath(name, "your application", example, namePartition, lane && shape.inputs[lane.end].name);
  },
  // An application tells of no checkpoints.
  sectionsAfterTimeline: undefined,
  tracks: undefined,
};
