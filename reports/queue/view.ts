import type { View } from "../view.js";
import { counted, number } from "../words.js";

export const QUEUE_VIEW: View = {
  kind: "view",
  figures({ stats: { records } }) {
    if (records === undefined) return [];
    const { acknowledged, delivered, keys } = records;
    return [
      `Records: ${number(acknowledged)} acknowledged and ${number(delivered)} delivered, on ${counted(keys, "key")}.`,
    ];
  },
  page: async () => (await import("./page.js")).QUEUE_PAGE,
};
