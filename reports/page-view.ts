import type { Analysis } from "../checkers/analyse.js";
import type { Content, Markup } from "./markup.js";
import type { Subjects, Symptom } from "./story/incidents.js";
import type { Notation } from "./story/operations.js";
import type { RunConfig } from "./story/run-files.js";
import type { Card, Proof, Story } from "./story/story.js";
import type { Track } from "./timeline/data.js";

/** `label` is its link in the page's header. One with no content is left out. */
export type Section = readonly [id: string, label: string, content: Content];

/** What one workload adds to report.html. */
export interface PageView {
  /** What was tested, where that is more than the broker. */
  tested?(broker: string, config: RunConfig): string;
  /** After those of the faults and the operations. */
  tiles?(analysis: Analysis): Content;
  sectionsAfterVerdict?(story: Story): readonly Section[];
  sectionsBeforeTimeline?(story: Story): readonly Section[];
  sectionsAfterTimeline?(story: Story): readonly Section[];
  picture?(story: Story, anomaly: string, proof: Proof): Markup | undefined;
  /** More for an incident's card, after its picture. */
  closeUp?(story: Story, card: Card): Content;
  /** Where an incident struck, given how many `key`s its findings have, as in "on 3 keys". */
  spread?(keyCount: number): string;
  /** Rows of the timeline, below the faults. */
  tracks?(story: Story): readonly Track[];
  subjects?(analysis: Analysis): Subjects;
  /** Reorders an incident's symptoms, where the gravest does not tell it best. */
  bestFirst?(symptoms: readonly Symptom[]): readonly Symptom[];
  readonly notation?: Notation;
}
