import type { Cancel } from "../env.js";
import type { Scheduler } from "./scheduler.js";

/** One life of a simulated program. All its code runs through `after`, so a pause or a kill stops all of it. */
export class SimProcess {
  state: "running" | "paused" | "dead" = "running";
  private backlog: (() => void)[] = [];
  private readonly atDeath = new Set<() => void>();

  constructor(
    readonly machine: string,
    private readonly scheduler: Scheduler,
  ) {}

  after(delayMs: number, action: () => void): Cancel {
    let cancelled = false;
    const task = this.scheduler.at(this.scheduler.nowMs + delayMs, () =>
      this.run(() => {
        if (!cancelled) action();
      }),
    );
    return () => {
      cancelled = true;
      task.action = undefined;
    };
  }

  /** Runs the action now, or after what a pause has kept waiting. */
  run(action: () => void): void {
    if (this.state === "dead") return;
    if (this.state === "paused" || this.backlog.length > 0) this.backlog.push(action);
    else action();
  }

  onDeath(action: () => void): Cancel {
    this.atDeath.add(action);
    return () => this.atDeath.delete(action);
  }

  pause(): void {
    if (this.state === "running") this.state = "paused";
  }

  resume(): void {
    if (this.state !== "paused") return;
    this.state = "running";
    this.catchUp();
  }

  kill(): void {
    this.state = "dead";
    this.backlog = [];
    for (const action of this.atDeath) action();
    this.atDeath.clear();
  }

  private catchUp(): void {
    this.scheduler.at(this.scheduler.nowMs, () => {
      if (this.state !== "running") return;
      this.backlog.shift()?.();
      if (this.backlog.length > 0) this.catchUp();
    });
  }
}
