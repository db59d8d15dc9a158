import type { Calls } from "../checker.js";

export class CallTally implements Calls {
  tried = 0;
  worked = 0;

  constructor(
    readonly name: string,
    readonly meaning: string,
  ) {}

  add(hasWorked: boolean, count = 1): void {
    this.tried += count;
    if (hasWorked) this.worked += count;
  }
}
