import { type Datum, type Fields, isAbsent, isFields, isList, show } from "../../src/history/datum.js";
import { CHECKLIST, END_OF_RUN, SPOKEN, STEP } from "../../src/history/event.js";
import type { Timeline } from "../../src/history/timeline.js";
import type { Axis, Span } from "./axis.js";

/** A fault from its injection to its healing. Something that is never healed, such as a node's exit, is a moment. */
export interface FaultSpan extends Span {
  readonly kind: string;
  readonly description: string;
  /** How it was seen to work, or why it was not. */
  readonly remark: string;
  readonly hadEffect: boolean;
  readonly nodes: readonly string[];
  /** How far it moved those nodes' clocks. */
  readonly offsetMs?: number;
  readonly strobes?: boolean;
  readonly line: number;
}

/** Jepsen's nemeses that are not named start-X and stop-X: the kind of fault, and whether it starts. */
const JEPSEN = new Map<string, readonly [kind: string, starts: boolean]>([
  ["kill", ["kill", true]],
  ["pause", ["pause", true]],
  ["resume", ["pause", false]],
  ["bump-clock", ["clock", true]],
  ["strobe-clock", ["clock", true]],
  ["reset-clock", ["clock", false]],
  ["stop", ["fault", false]],
]);

interface Action {
  readonly first: number;
  readonly last: number;
  readonly fields: Fields;
}

export function faultSpans(timeline: Timeline, axis: Axis, isOurs: boolean): FaultSpan[] {
  const actions = actionsOf(timeline, isOurs);
  // In Jepsen `start` restarts killed nodes, but in its older tests it starts the one fault that `stop` heals.
  const startHeals = !actions.some(({ fields }) => fields.f === "stop");
  const spans: FaultSpan[] = [];
  const open = new Map<string, number[]>();
  for (const action of actions) {
    const f = textOf(action.fields.f);
    const [, verb, named] = /^(start|stop)-(.+)$/s.exec(f) ?? [];
    const plain = f === "start" ? ([startHeals ? "kill" : "fault", !startHeals] as const) : JEPSEN.get(f);
    const [kind, starts] = verb ? [named, verb === "start"] : (plain ?? [f, undefined]);
    const id = `${kind}/${isFields(action.fields.value) ? textOf(action.fields.value.id) : ""}`;
    if (starts === false) {
      if (action.fields.type === "invoke" || action.fields.type === "fail") continue;
      for (const index of open.get(id) ?? []) spans[index] = { ...spans[index], to: axis.at(action.last) };
      open.delete(id);
      continue;
    }
    if (starts) open.get(id)?.push(spans.length) ?? open.set(id, [spans.length]);
    const place = { from: axis.at(action.first), to: starts ? axis.to : axis.at(action.last) };
    spans.push({ kind, ...place, line: timeline.events.line[action.last], ...describe(f, action.fields) });
  }
  return spans;
}

/** Pairs each invocation with its completion. Jepsen writes both as `info`. */
function actionsOf({ nemesis }: Timeline, isOurs: boolean): Action[] {
  const actions: Action[] = [];
  const pending = new Map<string, number>();
  for (const { event, fields } of nemesis) {
    const f = textOf(fields.f);
    if (isOurs && (f === END_OF_RUN || f === CHECKLIST || f === SPOKEN || f === STEP)) continue;
    const index = fields.type === "invoke" ? undefined : pending.get(f);
    pending.delete(f);
    if (index !== undefined) {
      const { first, fields: invoked } = actions[index];
      actions[index] = { first, last: event, fields: { ...invoked, ...fields } };
      continue;
    }
    if (fields.type === "invoke" || (!isOurs && fields.type === "info")) pending.set(f, actions.length);
    actions.push({ first: event, last: event, fields });
  }
  return actions;
}

function describe(f: string, { type, value, proof, error }: Fields) {
  const { description, nodes, node, status, offsetMs, strobeMs }: Fields = isFields(value) ? value : {};
  const generic = f === "node-exit" ? `${textOf(node)} exited by itself (${textOf(status)})` : `${f} ${textOf(value)}`;
  return {
    description: typeof description === "string" ? description : generic.trim(),
    remark: textOf(proof ?? error),
    hadEffect: type !== "fail",
    nodes: isList(nodes) ? nodes.map(textOf) : [],
    ...(typeof offsetMs === "number" && { offsetMs, strobes: !isAbsent(strobeMs) }),
  };
}

export function textOf(datum: Datum | undefined): string {
  if (isAbsent(datum)) return "";
  return typeof datum === "string" ? datum : show(datum);
}
