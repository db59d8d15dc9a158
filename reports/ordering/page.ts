import { type Fields, isFields, isList } from "../../src/history/datum.js";
import { endedReadsTile } from "../html/final-reads.js";
import type { PageView } from "../page-view.js";
import type { Item } from "../story/operations.js";
import { messagesPicture } from "./messages.js";
import { orderingSection } from "./section.js";

export const ORDERING_PAGE: PageView = {
  tiles: ({ result }) => endedReadsTile(result.stats, ["end-receiving"], "peers received until nothing was left"),
  sectionsBeforeTimeline: (story) => [["ordering", "Orders", orderingSection(story)]],
  picture: (_, name, { example }) => messagesPicture(name, example),
  spread: (peerCount) => `at ${peerCount} peers`,
  notation: { items: itemsOf },
};

/** A message's value is its id. */
function itemsOf({ f, value }: Fields): Item[] {
  if (f === "receive" && isList(value)) return value.map((id) => [null, id]);
  return f === "broadcast" && isFields(value) ? [[value.partition, value.id]] : [];
}
