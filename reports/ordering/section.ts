import { badge, bullets, section, table } from "../html/document.js";
import { withLinks } from "../html/lines.js";
import { type Content, html } from "../markup.js";
import type { Proof, Story } from "../story/story.js";
import { capitalised } from "../words.js";
import { counterExamples, ORDERS, registerSentences, SCOPES } from "./words.js";

export function orderingSection(story: Story): Content {
  const { result, definitions } = story.analysis;
  const { ordering, anomalies } = result;
  if (ordering === undefined) return false;
  const rows = ORDERS.map(([order, name, meaning]) => [
    html`<b>${name}</b>`,
    meaning,
    ...SCOPES.map(([scope, , suffix]) => {
      if (ordering[scope][order]) return badge("good", "held");
      return anomalies[`${order}-${suffix}`]?.allowed ? badge("quiet", "broken, as allowed") : badge("bad", "broken");
    }),
  ]);
  const sentenceOf = (proof: Proof | undefined) => proof && withLinks(story, proof.example.sentence, proof.ops);
  const examples = counterExamples(result).map(
    (name) => html`<a href="#allowed-${name}">${definitions[name].title}</a>. ${sentenceOf(story.allowed.get(name))}`,
  );
  const delivery =
    ordering.delivery === "causal"
      ? "held each message back until its causes had come"
      : "took each message as it came";
  return section("ordering", "Which orders held", [
    html`<p class="muted">The peers ${delivery}.</p><div class="card">`,
    table("Orders", ["Order", "*Meaning", ...SCOPES.map(([, label]) => capitalised(label))], rows),
    html`<h4>Clocks</h4><p>${registerSentences(ordering).join(" ")}</p>`,
    examples.length > 0 && html`<h4>Counter-examples</h4>${bullets(examples)}`,
    html`</div>`,
  ]);
}
