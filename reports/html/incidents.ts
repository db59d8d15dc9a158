import type { Evidence, Example } from "../../checkers/result.js";
import { pictureOf } from "../charts/pictures.js";
import { type Content, html, type Markup } from "../markup.js";
import { distance, type Span } from "../story/axis.js";
import type { FaultSpan } from "../story/faults.js";
import type { Incident, Symptom } from "../story/incidents.js";
import { phrasesOf } from "../story/operations.js";
import type { Card, Story } from "../story/story.js";
import { capitalised, clipped, counted, extent, moment, number, someOf } from "../words.js";
import { badge, section, type Tone, table } from "./document.js";

const MAX_FAULTS = 6;
const MAX_SENTENCE = 1200;
const OUTCOME_TONES: Record<string, Tone> = { ok: "good", fail: "quiet", info: "doubt" };

export function incidentsSection(story: Story): Content {
  if (story.cards.length === 0) return false;
  const rows = story.listed.map((incident) => {
    const [lead] = incident.symptoms;
    const id = `incident-${incident.number}`;
    return [
      html`<a id="${id}" href="#${id}">${incident.number}</a>`,
      html`<b>${story.analysis.definitions[lead.findings.name].title}</b><br>${amount(story, lead)}`,
      clipped(lead.findings.claim(lead.first).sentence, MAX_SENTENCE),
      timelineLink(incident, moment(incident.from, story.axis.unit)),
    ];
  });
  return section("incidents", "Incidents", [
    story.cards.map((each) => card(story, each)),
    rows.length > 0 &&
      html`<div class="card"><h3>${counted(story.incidents.length - story.cards.length, "more incident")} of the same kinds</h3>
${table("More incidents", ["No.", "Kind", "What happened", "When"], rows)}</div>`,
  ]);
}

function card(story: Story, told: Card): Markup {
  const { incident, example, logs } = told;
  const [lead, ...others] = incident.symptoms;
  const { name } = lead.findings;
  const id = `incident-${incident.number}`;
  const { unit } = story.axis;
  const place = lead.keys.size > 1 && story.view.spread && ` ${story.view.spread(lead.keys.size)}`;
  const logRows = logs.map(({ atMs, node, text, repeats }) => [
    moment(atMs, unit),
    node,
    html`<code>${text}</code>${repeats > 1 && html` <span class="muted">×${repeats}</span>`}`,
  ]);
  return html`<article class="card incident" id="${id}">
<header>
<h3><a href="#${id}" class="numeral" aria-label="Incident ${incident.number}">${incident.number}</a> ${story.analysis.definitions[name].title} <code>${name}</code></h3>
<p class="muted">${amount(story, lead)}${place} · ${moment(incident.from, unit)} to ${moment(incident.to, unit)} · ${timelineLink(incident, "Show on the timeline")}</p>
</header>
<p class="sentence">${lead.count > 1 && html`<span class="muted">The first:</span> `}${clipped(example.sentence, MAX_SENTENCE)}</p>
<p class="guarantee"><b>Guarantee broken:</b> ${story.analysis.definitions[name].guarantee}</p>
${pictureOf(story, name, told)}
${story.view.closeUp?.(story, told)}
<h4>The operations that prove it</h4>
${operationsTable(story, example)}
<h4>Faults at the time <span class="muted">(context, not a proven cause)</span></h4>
${faultsNear(story, told.focus)}
${
  others.length > 0 &&
  html`<details class="symptoms"><summary>The same incident also counts as ${someOf(
    others.map(({ findings }) => findings.name),
    4,
  )}</summary>${table("Other anomalies of this incident", ["Anomaly", ">Count", "The first"], others.map(symptomRow))}</details>`
}
${logRows.length > 0 && html`<details class="logs"${incident.number === 1 && html` open`}><summary>The nodes' logs around then (${counted(logs.length, "line")})</summary>${table("Log lines", [">Time", "Node", "Line"], logRows)}</details>`}
</article>`;
}

function amount(story: Story, { findings, count }: Symptom): string {
  return counted(count, story.analysis.definitions[findings.name].unit);
}

function symptomRow({ findings, count, first }: Symptom): Content[] {
  return [html`<code>${findings.name}</code>`, number(count), clipped(findings.claim(first).sentence, MAX_SENTENCE)];
}

function timelineLink(incident: Incident, label: string): Markup {
  return html`<a href="#at-incident-${incident.number}">${label}</a>`;
}

export function operationsTable({ view: { notation } }: Story, { operations, records = [] }: Example): Markup {
  const row = ({ role, process, outcome, line, time, event, abridged }: Evidence) => [
    capitalised(role),
    clipped(String(process), 40),
    badge(OUTCOME_TONES[outcome], outcome),
    html`<div class="steps">${phrasesOf(event, notation, records).map((phrase) => html`<code>${phrase}</code>`)}${abridged && html`<span class="muted">(abridged)</span>`}</div>`,
    time !== null && moment(time / 1e6, "ms"),
    number(line),
  ];
  const legend = notation?.legend?.(operations.flatMap(({ event }) => phrasesOf(event, notation)));
  const headings = ["Role", "Process", "Outcome", legend ? `Operation (${legend})` : "Operation", ">Ended", ">Line"];
  return table("Operations", headings, operations.map(row));
}

function faultsNear({ faults, axis }: Story, focus: Span): Markup {
  const near = faults
    .filter((fault) => fault.hadEffect && distance(fault, focus) <= 2 * axis.near)
    .sort((a, b) => distance(a, focus) - distance(b, focus))
    .slice(0, MAX_FAULTS)
    .sort((a, b) => a.from - b.from);
  if (near.length === 0) return html`<p class="muted">No fault was active then.</p>`;
  function relation(fault: FaultSpan): string {
    if (distance(fault, focus) === 0) return "active then";
    const gap = extent(distance(fault, focus), axis.unit);
    return fault.from > focus.to ? `began ${gap} later` : `ended ${gap} earlier`;
  }
  return html`<ul class="faults">${near.map((fault) => html`<li><b>${clipped(fault.description, 160)}</b> <span class="muted">${relation(fault)}</span></li>`)}</ul>`;
}
