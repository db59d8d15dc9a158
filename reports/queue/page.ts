import type { Analysis } from "../../checkers/analyse.js";
import type { QueueFacts } from "../../checkers/queue/facts.js";
import { markedReads, seekingAssigns } from "../../checkers/queue/final-reads.js";
import type { RecordCounts } from "../../checkers/result.js";
import { tile } from "../html/document.js";
import { finalReadsTile } from "../html/final-reads.js";
import { type Content, html, type Markup } from "../markup.js";
import type { PageView } from "../page-view.js";
import type { Card, Story } from "../story/story.js";
import type { Track } from "../timeline/data.js";
import { counted, number, someOf } from "../words.js";
import { exchangeOf } from "./exchange.js";
import { QUEUE_NOTATION } from "./notation.js";
import { queuePicture } from "./pictures.js";
import { sequenceDiagram } from "./sequence.js";
import { queueSubjects, withBestFirst } from "./subjects.js";

export const QUEUE_PAGE: PageView = {
  tiles: (analysis) => [recordsTile(analysis.result.stats.records), readsTile(factsOf(analysis))],
  picture: ({ analysis }, name, proof) => queuePicture(factsOf(analysis), name, proof),
  closeUp: onTheWire,
  spread: (keyCount) => `on ${counted(keyCount, "key")}`,
  tracks: (story) => [rebalances(story)],
  subjects: (analysis) => queueSubjects(factsOf(analysis)),
  bestFirst: withBestFirst,
  notation: QUEUE_NOTATION,
};

/** The queue's checker gives all its columns as the timeline. */
function factsOf({ timeline }: Analysis): QueueFacts {
  return timeline as QueueFacts;
}

function recordsTile(records: RecordCounts | undefined): Content {
  if (records === undefined) return false;
  const { delivered, acknowledged, undelivered } = records;
  const remark = `${number(acknowledged)} acknowledged, ${undelivered ? number(undelivered) : "none"} of them never delivered`;
  return tile("Records delivered", number(delivered), remark);
}

function readsTile(facts: QueueFacts): Markup {
  const reads = markedReads(facts).filter(({ state }) => state !== "replaced");
  if (reads.length > 0) {
    const finished = reads.filter(({ state }) => state === "finished");
    const nodes = [...new Set(finished.flatMap(({ via }) => via ?? []))];
    const through = nodes.length > 0 ? `, through ${someOf(nodes, 3)}` : "";
    const remark = finished.length > 0 ? `read their keys to the end${through}` : "none reached the end of its keys";
    return finalReadsTile(`${finished.length} of ${reads.length}`, remark);
  }
  const seeks = facts.header === undefined ? seekingAssigns(facts).size : 0;
  if (seeks === 0) return finalReadsTile();
  return finalReadsTile("not recorded", `${counted(seeks, "reader")} started again from the beginning`);
}

function onTheWire(story: Story, card: Card): Content {
  const sequence = story.wire && card === story.cards[0] && sequenceDiagram(exchangeOf(story, story.wire, card));
  return sequence && html`<h4>On the wire</h4>${sequence}`;
}

function rebalances({ analysis, axis }: Story): Track {
  const { annotations, keys, processes, ops } = factsOf(analysis);
  const marks = [...annotations.rebalances].map(([op, moved]) => {
    const names = [...new Set(moved)].map((key) => String(keys[key]));
    const text = `process ${processes[ops.process[op]]} saw a rebalance of key ${someOf(names, 6)}`;
    return { from: axis.end(op), to: axis.end(op), text };
  });
  return { label: "rebalances", style: "event", marks };
}
