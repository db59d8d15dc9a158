import type { AnomalyDefinitions } from "../../anomaly.js";
import type { CheckerPart } from "../../checker.js";
import { PIPELINE_ANOMALIES } from "../part.js";

export const APP_ANOMALIES = {
  ...PIPELINE_ANOMALIES,
  "broken-invariant": {
    title: "Broken invariant",
    unit: "invariant",
    guarantee: "Each of the app file's invariants holds once all is quiet.",
    headline: "the end state breaks a rule of the app file",
  },
} satisfies AnomalyDefinitions;

export const APP_CHECKER: CheckerPart = {
  anomalies: APP_ANOMALIES,
  create: async (header) => (await import("./checker.js")).appChecker(header),
};
