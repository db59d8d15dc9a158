import type { Stats } from "../../checkers/result.js";
import type { Markup } from "../markup.js";
import { tile } from "./document.js";

export function finalReadsTile(figure = "none", remark = "nothing read the log back at the end"): Markup {
  return tile("Final reads finished", figure, remark);
}

/** For a workload in which each final read ends with an operation, whose `f` is one of `fs`. */
export function endedReadsTile({ opsByF }: Stats, fs: readonly string[], remark: string): Markup {
  const ends = fs.flatMap((f) => opsByF[f] ?? []);
  const finished = ends.reduce((sum, { ok }) => sum + ok, 0);
  const tried = ends.reduce((sum, { ok, fail, info }) => sum + ok + fail + info, 0);
  return tried > 0 ? finalReadsTile(`${finished} of ${tried}`, remark) : finalReadsTile();
}
