import type { Analysis } from "../../checkers/analyse.js";
import type { Findings } from "../../checkers/findings.js";
import type { Example } from "../../checkers/result.js";
import { NONE } from "../../src/history/store/columns.js";
import type { PageView } from "../page-view.js";
import { Axis, type Span } from "./axis.js";
import { type FaultSpan, faultSpans } from "./faults.js";
import { type Incident, incidentsOf } from "./incidents.js";
import { type LogLine, logsAround } from "./logs.js";
import { type RunConfig, RunFiles, type WireRequest } from "./run-files.js";

const MAX_CARDS = 24;
const MAX_CARDS_OF_A_KIND = 3;
const MAX_LISTED = 200;

/** A finding in words, with the rows of the operations that its example quotes. */
export interface Proof {
  readonly example: Example;
  readonly ops: readonly number[];
}

/** An incident that is told in full. */
export interface Card extends Proof {
  readonly incident: Incident;
  /** The operation at which its example began. */
  readonly focus: Span;
  readonly logs: readonly LogLine[];
}

/** All that a report tells, before any of it is drawn. */
export interface Story {
  readonly analysis: Analysis;
  readonly view: PageView;
  readonly axis: Axis;
  readonly config: RunConfig | undefined;
  readonly wire: readonly WireRequest[] | undefined;
  readonly faults: readonly FaultSpan[];
  readonly incidents: readonly Incident[];
  readonly cards: readonly Card[];
  /** The incidents that get one line each. */
  readonly listed: readonly Incident[];
  /** Files of the run directory that could not be read. */
  readonly problems: readonly string[];
}

export function storyOf(analysis: Analysis, view: PageView): Story {
  const axis = new Axis(analysis.timeline);
  const files = RunFiles.beside(analysis.archive);
  const config = files.config();
  const faults = faultSpans(analysis.timeline, axis, analysis.archive.header !== undefined);
  const incidents = incidentsOf(analysis, axis, view);
  const told = firstOfEachKind(incidents);
  const focuses = told.map(({ symptoms: [{ origin }], from, to }) =>
    origin === NONE ? { from, to } : { from: axis.start(origin), to: axis.end(origin) },
  );
  const moments = focuses.map(({ to }) => to);
  const logs = config && axis.unit === "ms" ? logsAround(files, Date.parse(config.startedAt), faults, moments) : [];
  const cards = told.map((incident, index) => {
    const [{ findings, first }] = incident.symptoms;
    return { incident, ...proofOf(analysis, findings, first), focus: focuses[index], logs: logs[index] ?? [] };
  });
  const listed = incidents
    .slice(0, MAX_LISTED + MAX_CARDS)
    .filter((incident) => !told.includes(incident))
    .slice(0, MAX_LISTED);
  const wire = cards.length > 0 && axis.unit === "ms" ? files.wire() : undefined;
  return { analysis, view, axis, config, wire, faults, incidents, cards, listed, problems: files.problems };
}

export function proofOf(analysis: Analysis, findings: Findings, index: number): Proof {
  const cited = findings.claim(index).operations.map(([, op]) => op);
  return { example: analysis.example(findings, index), ops: cited.filter((op) => op !== NONE) };
}

function firstOfEachKind(incidents: readonly Incident[]): Incident[] {
  const counts = new Map<string, number>();
  const told: Incident[] = [];
  for (const incident of incidents) {
    const { name } = incident.symptoms[0].findings;
    const earlier = counts.get(name) ?? 0;
    counts.set(name, earlier + 1);
    if (earlier === 0 || (earlier < MAX_CARDS_OF_A_KIND && told.length < MAX_CARDS)) told.push(incident);
  }
  return told;
}
