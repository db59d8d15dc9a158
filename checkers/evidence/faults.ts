import { type Fields, isFields, isList } from "../../src/history/datum.js";
import { AIMED, CHECKLIST, type Header } from "../../src/history/event.js";
import type { Timeline } from "../../src/history/timeline.js";
import type { FaultRow } from "./table.js";

interface Tally {
  tried: number;
  worked: number;
  readonly hit: Set<string>;
  /** Why the last one that did not count did not. */
  obstacle?: string;
}

const TOO_EARLY = "it ended before the system under test had shown that it works";
const NO_TURN = "the run ended first, or no node was free for it; run for longer";
const NO_STEP = "the script did not get that far";
const NOT_REACHED = "the run ended before its turn, at the time limit or because the output had stopped";

/** One row for each fault that was asked for or injected. One that ended before `workingFrom` tested nothing. */
export function faultRows(header: Header | undefined, { nemesis }: Timeline, workingFrom = 0): FaultRow[] {
  // Other tools record what their nemesis did, and not whether it worked.
  if (header === undefined) return [];
  const list = nemesis.findLast(({ fields }) => fields.f === CHECKLIST)?.fields.value;
  const lines = isList(list) ? list.map(String) : [];
  const named = (header.asked ?? header.faults).filter((name) => name !== AIMED || lines.length === 0);
  const asked = [...lines, ...named];
  const tallies = new Map<string, Tally>(asked.map((name) => [name, { tried: 0, worked: 0, hit: new Set() }]));
  const completions = nemesis.filter(({ fields }) => fields.type !== "invoke");
  const endedEarly = new Set(
    completions
      .filter(({ event, fields }) => event < workingFrom && String(fields.f).startsWith("stop-"))
      .map(({ fields }) => valueIn(fields).id),
  );

  for (const { fields } of completions) {
    const [, kind] = /^start-(.*)$/s.exec(String(fields.f)) ?? [];
    if (kind === undefined) continue;
    const { id, fault = kind, target, nodes, hit = nodes } = valueIn(fields);
    const name = typeof target === "string" && header.asked ? `${fault}:${target}` : String(fault);
    const tally = tallies.get(name) ?? { tried: 0, worked: 0, hit: new Set() };
    tallies.set(name, tally);
    tally.tried++;
    if (fields.type !== "ok") tally.obstacle = String(fields.error ?? "no cause is given");
    else if (endedEarly.has(id)) tally.obstacle = TOO_EARLY;
    else {
      tally.worked++;
      for (const victim of isList(hit) ? hit : []) tally.hit.add(String(victim));
    }
  }

  return [...tallies].map(([name, { tried, worked, hit, obstacle }]) => {
    const untried = header.script ? NO_STEP : name === AIMED || lines.includes(name) ? NOT_REACHED : NO_TURN;
    const cause = obstacle ?? untried;
    const gaps =
      worked === 0 && asked.includes(name) ? [`The ${name} fault was asked for but never took effect: ${cause}.`] : [];
    return { name, tried, worked, hit: [...hit].sort(), gaps };
  });
}

function valueIn({ value }: Fields): Fields {
  return isFields(value) ? value : {};
}
