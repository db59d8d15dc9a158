/** The table of evidence in words, for the terminal and the page alike. */

import type { EvidenceTable } from "../checkers/evidence/table.js";
import { clipped, counted, number, someOf } from "./words.js";

const NAMES_SHOWN = 6;
const ERROR_CHARACTERS = 160;

export interface EvidencePart {
  readonly title: string;
  /** One that starts with ">" is of a column of numbers. */
  readonly headings: readonly string[];
  readonly rows: readonly { readonly cells: readonly string[]; readonly isGap: boolean }[];
}

export function evidenceParts({ calls, errors, faults, steps = [], checks }: EvidenceTable): EvidencePart[] {
  const row = ({ gaps }: { gaps: readonly string[] }, ...cells: string[]) => ({ cells, isGap: gaps.length > 0 });
  const parts: EvidencePart[] = [
    {
      title: "Calls",
      headings: ["Call", ">Tried", ">Worked"],
      rows: calls.map((call) => row(call, call.name, number(call.tried), number(call.worked))),
    },
    {
      title: "Faults",
      headings: ["Fault", ">Tried", ">Worked", "Hit"],
      rows: faults.map((fault) =>
        row(fault, fault.name, number(fault.tried), number(fault.worked), someOf(fault.hit, NAMES_SHOWN)),
      ),
    },
    {
      title: "The script",
      headings: [">Step", "Script", "Seen"],
      rows: steps.map((step, index) => row(step, number(index + 1), step.name, clipped(step.seen, ERROR_CHARACTERS))),
    },
    {
      title: "Checks",
      headings: ["Check", "Had to judge"],
      rows: checks.map((check) =>
        row(check, check.name, check.judged > 0 ? counted(check.judged, check.unit) : `nothing: ${check.whyNone}`),
      ),
    },
    {
      title: "The commonest errors",
      headings: [">Count", "Commonest errors"],
      rows: errors.map(({ count, error }) => row({ gaps: [] }, number(count), clipped(error, ERROR_CHARACTERS))),
    },
  ];
  return parts.filter(({ rows }) => rows.length > 0);
}

/** What the run did not try, where a client hung, and what it spoke. */
export function evidenceRemarks({ leftOut, hangs, spoken = {} }: EvidenceTable): string[] {
  const requests = Object.entries(spoken).map(([request, versions]) => `${request} v${versions.join("/")}`);
  return [
    ...Object.entries(leftOut).map(([what, why]) => `Left out: ${what} (${why}).`),
    ...hangs.map(({ error, count, line }) => `${counted(count, "hang")}, first on line ${line}: ${error}.`),
    ...(requests.length > 0 ? [`The client spoke: ${requests.join(", ")}.`] : []),
  ];
}
