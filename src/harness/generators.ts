import type { Random } from "../env/random.js";

export interface Draw {
  readonly random: Random;
  /** The worker that asks. A worker goes through many processes. */
  readonly slot: number;
}

/** A pure source of values: asking for one gives the value and the generator of the rest, and changes neither. */
export type Gen<T> = (draw: Draw) => readonly [value: T, rest: Gen<T>] | undefined;

/** An endless generator. `index` counts its values from 0. */
export function repeatedly<T>(make: (draw: Draw, index: number) => T): Gen<T> {
  const from =
    (index: number): Gen<T> =>
    (draw) => [make(draw, index), from(index + 1)];
  return from(0);
}

export function limit<T>(count: number, gen: Gen<T>): Gen<T> {
  return (draw) => {
    const step = count > 0 ? gen(draw) : undefined;
    return step && [step[0], limit(count - 1, step[1])];
  };
}

export function once<T>(make: (draw: Draw) => T): Gen<T> {
  return limit(1, repeatedly(make));
}

/** Each generator in turn, until it runs out. */
export function sequence<T>(first: Gen<T>, ...later: Gen<T>[]): Gen<T> {
  if (later.length === 0) return first;
  return (draw) => {
    const step = first(draw);
    return step ? [step[0], sequence(step[1], ...later)] : sequence(later[0], ...later.slice(1))(draw);
  };
}

/** `make(0)`, then `make(1)`, and so on for ever. None of them may be empty. */
export function rounds<T>(make: (round: number) => Gen<T>, round = 0): Gen<T> {
  return sequence(make(round), (draw) => rounds(make, round + 1)(draw));
}

/** Takes from `rare` with the given probability, and otherwise from `usual`. It ends when the chosen one does. */
export function sometimes<T>(probability: number, rare: Gen<T>, usual: Gen<T>): Gen<T> {
  return (draw) => {
    const isRare = draw.random.chance(probability);
    const step = (isRare ? rare : usual)(draw);
    return step && [step[0], isRare ? sometimes(probability, step[1], usual) : sometimes(probability, rare, step[1])];
  };
}

/** Gives each worker a generator of its own. */
export function perSlot<T>(make: (slot: number) => Gen<T>, started: readonly Gen<T>[] = []): Gen<T> {
  return (draw) => {
    const step = (started[draw.slot] ?? make(draw.slot))(draw);
    if (!step) return undefined;
    const rest = started.slice();
    rest[draw.slot] = step[1];
    return [step[0], perSlot(make, rest)];
  };
}

/** Maps values with a state that is carried from each to the next. */
export function scan<State, T, U>(
  state: State,
  gen: Gen<T>,
  apply: (state: State, value: T, draw: Draw) => readonly [U, State],
): Gen<U> {
  return (draw) => {
    const step = gen(draw);
    if (!step) return undefined;
    const [value, next] = apply(state, step[0], draw);
    return [value, scan(next, step[1], apply)];
  };
}
