import type { Option } from "commander";

/** The flags of `run`, after defaults and a bug's preset. Parts declare further flags, and read them from here. */
export interface RunOptions {
  readonly system: string;
  readonly workload: string;
  readonly nemesis: string;
  readonly hosts: string;
  readonly client: string;
  readonly bug?: string;
  readonly timeLimit: number;
  readonly recoveryTimeout?: number;
  readonly rate: number;
  readonly concurrency: number;
  readonly faultInterval: number;
  readonly seed: number;
  readonly model: string;
  readonly allow?: readonly string[];
  readonly forbid?: readonly string[];
  readonly out?: string;
  readonly json?: boolean;
  readonly set?: Readonly<Record<string, string>>;
  readonly [flag: string]: unknown;
}

/** One axis of a test, such as its hosts: the flags that it adds, under a heading in the help. */
export interface FlagGroup {
  readonly heading: string;
  flags(): Option[];
}

/** What a part may use while it is being made. */
export interface Setting {
  /** The run directory. */
  readonly outDir: string;
  /** Tells the user of slow work, such as a download. */
  say(message: string): void;
  /** Runs when the test has ended, however it did. */
  atEnd(cleanUp: () => Promise<void>): void;
  /** Ends the run with no verdict, when a part of the harness has broken. A simulation has no such parts. */
  giveUp?(error: Error): void;
}
