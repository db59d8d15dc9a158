import { Damage, show } from "../datum.js";
import { FROM_JEPSEN_FILE } from "../foreign.js";
import { EdnParser } from "./edn.js";
import { JsonParser } from "./json.js";
import type { Parser } from "./parser.js";
import { TXT_EVENT, TxtParser } from "./txt.js";

export const PARSERS = { json: JsonParser, edn: EdnParser, txt: TxtParser };

/** Chooses the syntax from the text at the start of a history, where white space has been skipped. */
export function detectSyntax(start: string): Parser["syntax"] {
  if (/^(\[\s*)?(\{\s*("|$)|$)/.test(start)) return "json";
  if (/^([[(]\s*)?[{#;]|^[[(]\s*[\])]/.test(start)) return "edn";
  if (TXT_EVENT.test(start)) return "txt";
  if (/\bjepsen[. ]/.test(start) && /^(\d{4}-\d\d-\d\d |INFO\b)/.test(start)) {
    throw new Damage(`this is Jepsen's log; give the history.edn beside it. If there is none: ${FROM_JEPSEN_FILE}`);
  }
  const found = show(start.split(/[\r\n]/)[0]);
  throw new Damage(`expected a history in JSON Lines, JSON, EDN or Jepsen's history.txt, but found ${found}`);
}
