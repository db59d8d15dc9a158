import type { Fault } from "../harness/fault.js";
import type { FaultAction } from "../harness/plan.js";
import type { Options, ValuesOf } from "./option.js";
import type { BuildContext, Part } from "./part.js";

export interface FaultPart<
  Name extends string = string,
  O extends Options = Options,
  Action extends FaultAction = FaultAction,
> extends Part<Name, O> {
  /** The default is true: it takes time, randomness and sockets only from its context. */
  readonly simulable?: boolean;
  /** Called for a run that asks for the fault. */
  create(options: ValuesOf<O>, context: BuildContext): Fault<Action>;
}

export function defineFault<
  const Name extends string,
  const O extends Options = Record<never, never>,
  Action extends FaultAction = FaultAction,
>(part: FaultPart<Name, O, Action>): FaultPart<Name, O, Action> {
  return part;
}
