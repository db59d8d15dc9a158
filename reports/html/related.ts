import { dirname, relative, sep } from "node:path";
import { type Content, html } from "../markup.js";
import type { RelatedPage } from "../story/run-files.js";

const LABELS: Record<RelatedPage["relation"], string> = {
  suite: "← All the suite's cases",
  hunt: "← The hunt that found this",
  whole: "← The whole run that this was shrunk from",
  shrunk: "This failure, shrunk →",
};

/** The links are relative to `file`, the report itself, so that they last when its folder is moved or uploaded. */
export function relatedLinks(pages: readonly RelatedPage[], file: string | undefined): Content {
  if (file === undefined || pages.length === 0) return false;
  const hrefOf = (page: string) => relative(dirname(file), page).split(sep).map(encodeURIComponent).join("/");
  return html`<p class="related">${pages.map((page) => html`<a href="${hrefOf(page.file)}">${LABELS[page.relation]}</a>`)}</p>`;
}

/** A saved report, with its links brought up to date. */
export function withRelatedLinks(report: string, pages: readonly RelatedPage[], file: string): string {
  return report.replace(/<main>(<p class="related">.*?<\/p>)?/, () => html`<main>${relatedLinks(pages, file)}`.text);
}
