import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { compileFunction } from "node:vm";
import type { Cancel, Env } from "../../env/env.js";
import { every } from "../../env/wait.js";
import type { Modules, RequestQueue } from "./internals.js";

/**
 * kafkajs takes timers, time and randomness from globals. Running its unchanged source with those names bound to
 * one `Env` gives each client its own, which can be cancelled or simulated, and leaves the real globals alone.
 */

const require = createRequire(import.meta.url);
const ROOT = join(dirname(require.resolve("kafkajs")), "src");
const GLOBALS = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date", "Math"];

/** Codecs and the like use none of those globals as we call them, so all clients share one copy. */
const BOUND = /^(cluster|network|retry|producer(?!.partitioners)|broker.index|utils.(lock|shuffle))/;

type Dependency = { bound: Source } | { shared: unknown };

interface Source {
  readonly run: (...scope: unknown[]) => void;
  dependency(id: string): Dependency;
}

const sources = new Map<string, Source>();

function sourceOf(file: string): Source {
  const known = sources.get(file);
  if (known) return known;
  const nodeRequire = createRequire(file);
  const dependencies = new Map<string, Dependency>();
  const parameters = ["module", "exports", "require", ...GLOBALS];
  const source: Source = {
    run: compileFunction(readFileSync(file, "utf8"), parameters, { filename: file }) as Source["run"],
    dependency(id) {
      let found = dependencies.get(id);
      if (!found) {
        const path = nodeRequire.resolve(id);
        found =
          id.startsWith(".") && BOUND.test(relative(ROOT, path))
            ? { bound: sourceOf(path) }
            : { shared: nodeRequire(id) };
        dependencies.set(id, found);
      }
      return found;
    },
  };
  sources.set(file, source);
  return source;
}

export function sharedModule<Path extends keyof Modules>(path: Path): Modules[Path] {
  return require(join(ROOT, path));
}

export type Kafkajs = <Path extends keyof Modules>(path: Path) => Modules[Path];

export function loadKafkajs({ clock, random }: Env): Kafkajs {
  const clear = (cancel?: Cancel | null): void => cancel?.();
  const globals = [
    (action: () => void, delayMs: number) => clock.after(delayMs, action),
    clear,
    (action: () => void, intervalMs: number) => every(clock, intervalMs, action),
    clear,
    // kafkajs only measures intervals with it, so a clock fault must not reach it.
    { now: () => Math.floor(clock.monotonicMs()) },
    Object.create(Math, { random: { value: () => random.next() } }),
  ];
  const instances = new Map<Source, { exports: unknown }>();

  function instantiate(source: Source): unknown {
    let module = instances.get(source);
    if (!module) {
      module = { exports: {} };
      instances.set(source, module);
      const load = (id: string): unknown => {
        const found = source.dependency(id);
        return "bound" in found ? instantiate(found.bound) : found.shared;
      };
      source.run(module, module.exports, load, ...globals);
    }
    return module.exports;
  }

  const kafkajs: Kafkajs = (path) => instantiate(sourceOf(join(ROOT, path))) as never;
  stopIdleTimer(kafkajs("network/requestQueue/index.js").prototype);
  return kafkajs;
}

/** As shipped, an idle connection re-arms a timer with a negative delay for ever. */
function stopIdleTimer(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (this: RequestQueue) {
    if (this.pending.length > 0) schedule.call(this);
  };
}
