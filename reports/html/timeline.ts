import { add } from "../charts/d3.js";
import { d3, drawing } from "../charts/svg.js";
import { embeddedJson, html, type Markup } from "../markup.js";
import { OUTCOME_NAMES, type TimelineData } from "../timeline/data.js";
import { drawTimeline } from "../timeline/draw.js";
import { END_MARKS } from "../timeline/draw-lanes.js";
import { layoutOf } from "../timeline/layout.js";
import { moment } from "../words.js";
import { section } from "./document.js";

const WIDTH = 1070;
const OUTCOME_MEANINGS = ["ok", "fail: it did not happen", "info: it may have"];

/** The controls stay hidden until the script shows them. */
export function timelineSection(data: TimelineData): Markup {
  const layout = layoutOf(data, WIDTH);
  const label = "Incidents, faults, operations by process, and plots, on one time axis";
  const picture = drawing(WIDTH, layout.height, label, (svg) =>
    drawTimeline(d3, svg, { data, layout, view: data, found: [] }),
  );
  const button = (action: string, name: string, sign = name) =>
    html`<button type="button" data-action="${action}" aria-label="${name}">${sign}</button>`;
  const field = (name: string, label = name) =>
    html`<label>${label} <input name="${name.toLowerCase()}" type="search" autocomplete="off"></label>`;
  return section("timeline", "Timeline", [
    data.incidents.map(({ number }) => html`<span id="at-incident-${number}"></span>`),
    data.overview?.detailed.map((_, index) => html`<span id="at-detail-${index + 1}"></span>`),
    html`<div class="card">
<div id="controls" hidden>
<div class="group">${[button("in", "Zoom in", "+"), button("out", "Zoom out", "−"), button("earlier", "Earlier", "←"), button("later", "Later", "→"), button("all", "Whole run")]} <output id="range" class="muted"></output></div>
<search id="search" class="group" aria-label="Find operations">${[field("Key"), field("Value"), field("Process", data.actor.noun)]}</search>
</div>
<div id="plot" class="scroll">${picture}</div>
<p class="legend">${legend(data)}</p>
${data.overview && html`<p class="group">This run is too large to keep whole. Single operations are kept for ${data.overview.detailed.map(({ from, to }, index) => html`<a href="#at-detail-${index + 1}">${moment(from, data.unit)} to ${moment(to, data.unit)}</a>`)}</p>`}
<p id="hint" class="legend" hidden>Drag across a stretch, or scroll with Ctrl held, to zoom. With the chart in focus, + and − zoom, ← and → move, and 0 shows the whole run.</p>
<p id="found" role="status"></p>
<div id="operations" class="scroll"></div>
<p id="pages" class="group" hidden><button type="button">Previous</button><span></span><button type="button">Next</button></p>
</div>
<script id="timeline-data" type="application/json">${embeddedJson(data)}</script>`,
  ]);
}

function legend({ incidents, overview }: TimelineData): Markup[] {
  const entry = (text: string, ...paths: [style: string, d: string][]) =>
    html`<span>${drawing(26, 14, "", (svg) => {
      svg.attr("aria-hidden", "true");
      for (const [style, d] of paths) add(svg, "path", { class: style, d });
    })}${text}</span>`;
  const outcomes = OUTCOME_NAMES.map((name, outcome) =>
    entry(
      OUTCOME_MEANINGS[outcome],
      [`op ${name}`, outcome === 0 ? "M2,3.5h20v7H2z" : "M2,6h18v2H2z"],
      [`op-end ${name}`, `M20,7${END_MARKS[outcome]}`],
    ),
  );
  return [
    ...outcomes,
    ...(incidents.length > 0 ? [entry("quoted in an incident", ["ring evidence", "M2,1.5h20v11H2z"])] : []),
    ...(overview
      ? [
          entry(
            "counts only: ok above, the others below",
            ["op counted ok", "M2,7v-4h7v-2h7v3h6v3z"],
            ["op counted fail", "M2,8h20v2H2z"],
          ),
          entry("every operation is kept", ["detailed", "M2,1.5h20v11H2z"]),
        ]
      : []),
  ];
}
