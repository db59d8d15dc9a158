import type { AppShape, End } from "../../checkers/pipeline/app/shape.js";
import { type AppDefinition, topicsOf } from "../../src/systems/app/schema.js";

export function shapeOf(app: AppDefinition, command: string): AppShape {
  function endOf(end: AppDefinition["input" | "output"][number], side: string): End {
    const topics = topicsOf(end);
    const byTopic = topics.length === 1 ? singularOf(topics[0]) : undefined;
    const plain =
      "read" in end ? "row" : side === "output" && app.output.length > 1 && topics[0] ? `record in ${topics[0]}` : side;
    return {
      name: end.name ?? byTopic ?? plain,
      topics: Object.fromEntries(topics.map((topic) => [topic, app.topics[topic]])),
    };
  }
  return {
    inputs: app.input.map((end) => endOf(end, "input")),
    outputs: app.output.map((end) => endOf(end, "output")),
    ordered: app.ordered,
    invariants: Object.keys(app.invariants),
    command,
  };
}

/** "orders" holds orders, and "order-events" order events. Where the plural is not plain, it does not guess. */
function singularOf(topic: string): string | undefined {
  const [, stem] = /^([a-z]+(?:[-_][a-z]+)*)s$/.exec(topic) ?? [];
  if (stem === undefined || /([isu]|[ishxzo]e)$/.test(stem)) return undefined;
  return stem.replace(/[-_]/g, " ");
}
