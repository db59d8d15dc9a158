import { UserError } from "../src/env/errors.js";
import { deferred, withDeadline } from "../src/env/wait.js";
import { type Fault, NoEffectError } from "../src/harness/fault.js";
import { APIS, type ApiName } from "../src/wire/apis.js";
import type { WireProxy } from "../src/wire/proxy.js";
import { Tampering, type WireAction } from "./wire-tampering.js";

const MODES = ["hold", "drop-reply", "reset", "delay"] as const;
const VERBS = {
  hold: "hold back",
  "drop-reply": "drop the reply to",
  reset: "reset the connection of",
  delay: "delay",
};
/** Repeats give weight: most published races need a late write or a late end of a transaction. */
const USUAL_MODES = ["hold", "hold", "hold", "drop-reply", "drop-reply", "reset", "delay"] as const;
const PLAIN_APIS: readonly ApiName[] = ["Produce", "Produce", "Produce", "Fetch"];
const TRANSACTION_APIS: readonly ApiName[] = ["EndTxn", "EndTxn", "AddPartitionsToTxn"];
/** A late EndTxn does the most harm, and shows it only now and then, so it gets turns of its own. */
const LATE_END_CHANCE = 1 / 3;
const RETRIES_TOO_CHANCE = 1 / 4;
const FIRST_HIT_TIMEOUT_MS = 2000;

/** Reads a target such as `EndTxn`, `hold` or `hold/EndTxn`, which may end in `/retries`. */
function parseTarget(target: string | undefined): Partial<WireAction> {
  const parts = (target?.split("/") ?? []).map((word): Partial<WireAction> => {
    const mode = MODES.find((name) => name === word);
    if (mode) return { mode };
    if (Object.hasOwn(APIS, word)) return { api: word as ApiName };
    if (word === "retries") return { retriesToo: true };
    throw new UserError(
      `wire:${target} has "${word}"; give a way (${MODES.join(", ")}), an API (${Object.keys(APIS).join(", ")}) or both, as in wire:hold/EndTxn`,
    );
  });
  return Object.assign({}, ...parts);
}

export const wire: Fault<WireAction> = {
  lane: "wire",
  needs: "wireProxy",

  draw({ random, target, transactions }) {
    const isLateEnd = transactions && target === undefined && random.chance(LATE_END_CHANCE);
    const wanted = parseTarget(isLateEnd ? "hold/EndTxn" : target);
    const mode = wanted.mode ?? random.pick(USUAL_MODES);
    const api = wanted.api ?? random.pick(transactions ? [...PLAIN_APIS, ...TRANSACTION_APIS] : PLAIN_APIS);
    if (mode === "delay") {
      const delayMs = Math.round(10 * 2 ** (8 * random.next()));
      return { nodes: [], mode, api, retriesToo: true, delayMs, description: `delay each ${api} by ${delayMs} ms` };
    }
    const retriesToo = wanted.retriesToo ?? (wanted.mode === undefined && random.chance(RETRIES_TOO_CHANCE));
    const description = `${VERBS[mode]} each ${api}, and let its retries ${retriesToo ? "fail" : "through"}`;
    return { nodes: [], mode, api, retriesToo, description };
  },

  prepare({ env, wireProxy }, action) {
    const proxy = wireProxy as WireProxy;
    const firstHit = deferred<string>();
    const tampering = new Tampering(action, ({ clientId }) => firstHit.resolve(clientId));
    return {
      async apply() {
        proxy.treat = (request) => tampering.treat(request);
        const client = await withDeadline(env.clock, FIRST_HIT_TIMEOUT_MS, "wire", firstHit.promise).catch(() => {
          throw new NoEffectError(`no client sent ${action.api} within ${FIRST_HIT_TIMEOUT_MS} ms`);
        });
        return `the proxy caught one ${action.api} request from ${client}`;
      },
      async heal() {
        proxy.treat = undefined;
        await tampering.releaseAll();
      },
    };
  },
};
