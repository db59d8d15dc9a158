import type { AbortTable } from "../../checkers/result.js";
import { counted } from "../words.js";

export function advanceWarning({ advance }: AbortTable): string | undefined {
  const count = advance.withoutRebalance + advance.withRebalance;
  if (count === 0) return undefined;
  return `"advance" means records that were never processed. After ${counted(count, "abort")} the consumer went on past what it had polled. To get those records again, an application must seek back after an abort.`;
}
