import type { EvidenceTable } from "../../checkers/evidence/table.js";
import { evidenceParts, evidenceRemarks } from "../evidence.js";
import { html, type Markup } from "../markup.js";
import { badge, bullets, section, table } from "./document.js";

export function evidenceSection(evidence: EvidenceTable): Markup {
  const parts = evidenceParts(evidence).map(({ title, headings, rows }) => {
    const cells = rows.map(({ cells: [first, ...rest], isGap }) => [
      html`${first}${isGap && html` ${badge("doubt", "gap")}`}`,
      ...rest,
    ]);
    return html`<div class="card"><h3>${title}</h3>${table(title, headings, cells)}</div>`;
  });
  return section(
    "evidence",
    "What the verdict covers",
    html`${bullets(evidenceRemarks(evidence))}<div class="columns">${parts}</div>`,
  );
}
