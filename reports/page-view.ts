import type { Analysis } from "../checkers/analyse.js";
import type { Claim } from "../checkers/findings.js";
import type { Fields } from "../src/history/datum.js";
import type { Content, Markup } from "./markup.js";
import type { Actors } from "./story/actors.js";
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
  /** More for an incident's card. Its `cause` is told before all else, and its `body` after the picture. */
  closeUp?(story: Story, card: Card): { readonly cause: Content; readonly body: Content } | undefined;
  /** A few words that name what one finding is about, for the list of all that an incident affected. */
  subjectOf?(claim: Claim): string | undefined;
  /** Whether an operation that succeeded shows the system at work. By default any does. */
  showsLife?(event: Fields): boolean;
  /** Who acts, where the sentences do not speak of processes. */
  actors?(analysis: Analysis): Actors;
  /** Where an incident struck, given how many `key`s its findings have, as in "on 3 keys". */
  spread?(keyCount: number): string;
  /** Rows of the timeline, below the faults. */
  tracks?(story: Story): readonly Track[];
  subjects?(analysis: Analysis): Subjects;
  /** Reorders an incident's symptoms, where the gravest does not tell it best. */
  bestFirst?(symptoms: readonly Symptom[]): readonly Symptom[];
  readonly notation?: Notation;
}
