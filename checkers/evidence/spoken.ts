import { entriesOf, type Fields, isFields, isList } from "../../src/history/datum.js";
import { SPOKEN } from "../../src/history/event.js";
import type { Timeline } from "../../src/history/timeline.js";
import type { EvidenceTable } from "./table.js";

/** The first version of EndTxn that belongs to transaction version 2 (KIP-890). */
const FIRST_END_TXN_OF_V2 = 5;

function spokenIn({ nemesis }: Timeline): Fields {
  const value = nemesis.findLast(({ fields }) => fields.f === SPOKEN)?.fields.value;
  return isFields(value) ? value : {};
}

export function spokenVersions(timeline: Timeline): EvidenceTable["spoken"] {
  const { versions } = spokenIn(timeline);
  if (!isFields(versions)) return undefined;
  return Object.fromEntries(
    entriesOf(versions).map(([api, all]) => [api, isList(all) ? all.filter((each) => typeof each === "number") : []]),
  );
}

/** Someone who turns version 2 on would otherwise take the verdict for one on that protocol. */
export function spokenNotes(timeline: Timeline): string[] {
  const { transactionVersion2: wish } = spokenIn(timeline);
  const ends = spokenVersions(timeline)?.EndTxn ?? [];
  const isMissed = wish === "asked" || (wish === "offered" && ends.length > 0);
  if (!isMissed || ends.some((version) => version >= FIRST_END_TXN_OF_V2)) return [];
  const start = wish === "asked" ? "The run asked for" : "The broker offered";
  const proof =
    ends.length === 0
      ? "it sent no EndTxn"
      : `it sent EndTxn v${ends.join(" and v")}, and that protocol begins at v${FIRST_END_TXN_OF_V2}`;
  return [
    `${start} transaction version 2, but the client never spoke it: ${proof}. The verdict is not about version 2.`,
  ];
}
