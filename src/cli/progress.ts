import type { Phase } from "../harness/run.js";
import type { HistoryWriter } from "../history/writer.js";

const LIVE_MS = 100;
const PLAIN_MS = 5000;
const CLEAR_LINE = "\r\x1b[2K";

const WORDS: Record<Phase, string> = {
  starting: "starting the nodes",
  running: "running",
  recovering: "healed; checking recovery and reading everything back",
  stopping: "stopping the nodes",
};

/** Shows a run on standard error: each fault as a line, and the counts as a live line or, in a log, now and then. */
export class Progress {
  private readonly isLive = process.stderr.isTTY === true;
  private timer: NodeJS.Timeout | undefined;
  private history: HistoryWriter | undefined;
  private current: Phase = "starting";
  private active: readonly string[] = [];

  say(message: string): void {
    process.stderr.write(`${this.isLive ? CLEAR_LINE : ""}${message}\n`);
  }

  /** Says it with the run's time. */
  note(message: string): void {
    this.say(`${this.time()}  ${message}`);
  }

  phase(phase: Phase, history: HistoryWriter): void {
    this.history = history;
    this.current = phase;
    if (phase === "stopping") {
      this.end();
      return;
    }
    this.timer ??= setInterval(() => this.draw(), this.isLive ? LIVE_MS : PLAIN_MS);
    this.note(WORDS[phase]);
  }

  faults(active: readonly string[]): void {
    for (const fault of active) if (!this.active.includes(fault)) this.note(fault);
    this.active = active;
  }

  private end(): void {
    clearInterval(this.timer);
    if (this.isLive) process.stderr.write(CLEAR_LINE);
  }

  private draw(): void {
    const { ok, fail, info } = this.history?.counts ?? { ok: 0, fail: 0, info: 0 };
    const state = this.active.length > 0 ? this.active.join("; ") : WORDS[this.current];
    const line = `${this.time()}  ${ok} ok, ${fail} failed, ${info} unknown`;
    if (this.isLive)
      process.stderr.write(CLEAR_LINE + `${line}  [${state}]`.slice(0, (process.stderr.columns || 80) - 1));
    else this.say(line);
  }

  private time(): string {
    return `${((this.history?.elapsedMs() ?? 0) / 1000).toFixed(1).padStart(6)} s`;
  }
}
