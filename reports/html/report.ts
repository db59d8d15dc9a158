import type { Analysis } from "../../checkers/analyse.js";
import type { Content } from "../markup.js";
import { storyOf } from "../story/story.js";
import { timelineOf } from "../timeline/gather.js";
import { document } from "./document.js";
import { evidenceSection } from "./evidence.js";
import { incidentsSection } from "./incidents.js";
import { orderingSection } from "./ordering.js";
import { checkpointsSection } from "./pipeline.js";
import { timelineSection } from "./timeline.js";
import { verdictSection, verdictSentence, verdictWord } from "./verdict.js";
import { abortsSection, allowedSection, figuresSection, leftOutSection } from "./views.js";

/** The text of report.html. Importing this module loads d3-node, which is slow, so import it only to draw. */
export function reportOf(analysis: Analysis): string {
  const story = storyOf(analysis);
  const timeline = timelineOf(story);
  const sections: [id: string, label: string, content: Content][] = [
    ["verdict", "Verdict", verdictSection(story)],
    ["incidents", "Incidents", incidentsSection(story)],
    ["evidence", "Evidence", evidenceSection(analysis.result.evidence)],
    ["ordering", "Orders", orderingSection(story)],
    ["aborts", "Aborts", abortsSection(story)],
    ["timeline", "Timeline", timelineSection(timeline.data)],
    ["checkpoints", "Checkpoints", checkpointsSection(story)],
    ["allowed", "Allowed", allowedSection(story)],
    ["figures", "Figures", figuresSection(story)],
    ["left-out", "Left out", leftOutSection(story, timeline.leftOut)],
  ];
  const present = sections.filter(([, , content]) => content);
  return document({
    title: `${verdictWord(story)[1]}: ${verdictSentence(story)}`,
    links: present.map(([id, label]) => [id, label]),
    body: present.map(([, , content]) => content),
    hasScript: true,
  });
}
