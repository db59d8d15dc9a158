import type { PipelineSummary } from "../../checkers/pipeline/summary.js";
import type { View } from "../view.js";
import { counted, number } from "../words.js";

export const PIPELINE_VIEW: View = {
  kind: "view",
  verdict: ({ pipeline }) => guaranteeSentence(pipeline as PipelineSummary),
  page: async () => (await import("./page.js")).PIPELINE_PAGE,
};

function guaranteeSentence({ job, guarantee, inputs, outputs, late }: PipelineSummary): string {
  const flow = `The ${job} job turned ${counted(inputs, "input")} into ${counted(outputs, "output")}`;
  const setAside = late > 0 ? `, ${number(late)} of them for late inputs` : "";
  if (guarantee === "unknown") return `${flow}${setAside}; the history does not show which guarantee held.`;
  if (guarantee === "none") return `${flow}${setAside}; no delivery guarantee held.`;
  return `${flow}${setAside}; the strongest guarantee that held is ${guarantee}.`;
}
