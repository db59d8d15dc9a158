import { KEYS_PER_TOPIC } from "../../checkers/queue/topics.js";
import type { Random } from "../../src/env/random.js";
import {
  type Draw,
  type Gen,
  once,
  perSlot,
  repeatedly,
  scan,
  sequence,
  sometimes,
} from "../../src/harness/generators.js";
import { type Consume, type QueueOperation, type Step, stepsOperation } from "./operations.js";

export interface QueueShape {
  readonly transactions: boolean;
  readonly consume: Consume;
  readonly abortChance: number;
  readonly writesPerKey: number;
  readonly inFlight?: number;
}

const LIVE_KEYS = 10;
const MAX_STEPS = 4;
const MAX_ASSIGNED = 5;
const REASSIGN_CHANCE = 1 / 64;
const CRASH_CHANCE = 1 / 256;
/** Each subscribe stops the whole group for a moment, so it is the rarer way. */
const SUBSCRIBE_SHARE = 1 / 3;

interface KeyPool {
  readonly live: readonly { key: number; written: number }[];
  readonly nextKey: number;
}

type Kind = "reassign" | "crash" | "steps";

export function queueOperations(shape: QueueShape): Gen<QueueOperation> {
  const always = (kind: Kind): Gen<Kind> => repeatedly(() => kind);
  const usual = sometimes(
    REASSIGN_CHANCE,
    always("reassign"),
    sometimes(CRASH_CHANCE, always("crash"), always("steps")),
  );
  const kinds = perSlot(() =>
    sequence(
      once((): Kind => "reassign"),
      usual,
    ),
  );
  const pool: KeyPool = {
    live: Array.from({ length: LIVE_KEYS }, (_, key) => ({ key, written: 0 })),
    nextKey: LIVE_KEYS,
  };

  return scan(pool, kinds, (keys, kind, { random }: Draw): [QueueOperation, KeyPool] => {
    if (kind === "steps") return drawSteps(shape, keys, random);
    return [kind === "crash" ? { f: "crash" } : drawAssignment(shape, keys, random), keys];
  });
}

/** Each place is half as likely as the one before, so a few keys are hot and the rest change slowly. */
function drawPlace(random: Random): number {
  return Math.floor(random.exponential(1 / Math.LN2)) % LIVE_KEYS;
}

function drawSteps(shape: QueueShape, pool: KeyPool, random: Random): [QueueOperation, KeyPool] {
  const live = pool.live.slice();
  const { inFlight = 1 } = shape;
  let { nextKey } = pool;
  const steps: Step[] = [];
  for (let left = shape.transactions ? random.between(1, MAX_STEPS) : 1; left > 0; left--) {
    if (random.chance(0.5)) {
      steps.push(["poll"]);
      continue;
    }
    for (let burst = inFlight > 1 ? random.between(1, inFlight) : 1; burst > 0; burst--) {
      const place = drawPlace(random);
      const { key, written } = live[place];
      steps.push(["send", key, written + 1]);
      live[place] = written + 1 < shape.writesPerKey ? { key, written: written + 1 } : { key: nextKey++, written: 0 };
    }
  }
  return [stepsOperation(steps, shape.transactions && random.chance(shape.abortChance)), { live, nextKey }];
}

function drawAssignment({ consume }: QueueShape, { live }: KeyPool, random: Random): QueueOperation {
  const drawn = Array.from({ length: random.between(1, MAX_ASSIGNED) }, () => live[drawPlace(random)].key);
  const subscribes = consume === "both" ? random.chance(SUBSCRIBE_SHARE) : consume === "subscribe";
  // A subscription is to whole topics.
  const keys = subscribes ? drawn.flatMap(siblings) : drawn;
  return { f: subscribes ? "subscribe" : "assign", value: [...new Set(keys)].sort((a, b) => a - b) };
}

function siblings(key: number): number[] {
  return Array.from({ length: KEYS_PER_TOPIC.queue }, (_, i) => key - (key % KEYS_PER_TOPIC.queue) + i);
}
