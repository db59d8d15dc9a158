/** What a run directory holds besides the history. All of it is optional, and damage to it costs only a note. */

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../../src/env/errors.js";
import type { Archive } from "../../src/history/read.js";

const CONFIG = z.object({
  version: z.literal(1),
  command: z.string(),
  startedAt: z.iso.datetime(),
  nodes: z.array(z.object({ name: z.string(), role: z.string() })),
  options: z.looseObject({ allow: z.array(z.string()).optional(), forbid: z.array(z.string()).optional() }),
});

const WIRE_HEADER = z.object({ format: z.literal("weirtest-wire"), version: z.literal(1) });

const WIRE_REQUEST = z.object({
  client: z.string(),
  node: z.string(),
  api: z.string(),
  request: z.string(),
  reply: z.string().nullable(),
  sent: z.number(),
  arrived: z.number().nullable(),
  answered: z.number().nullable(),
  fault: z.string().optional(),
});

export type RunConfig = z.infer<typeof CONFIG>;
/** One Kafka request and its reply. Times are nanoseconds on the history's clock. */
export type WireRequest = z.infer<typeof WIRE_REQUEST>;

/** Another page that belongs with a run's report. */
export interface RelatedPage {
  readonly relation: "suite" | "hunt" | "shrunk" | "whole";
  readonly file: string;
}

export class RunFiles {
  readonly problems: string[] = [];

  /** The files beside a history belong to it only if weirtest recorded it, under its usual name. */
  static beside({ name, header }: Archive): RunFiles {
    return new RunFiles(header && RunFiles.isUsualName(name) ? dirname(name) : undefined);
  }

  static isUsualName(history: string): boolean {
    return /^history\.jsonl(\.gz)?$/.test(basename(history));
  }

  constructor(readonly folder: string | undefined) {}

  config(): RunConfig | undefined {
    return this.read("config.json", (text) => CONFIG.parse(JSON.parse(text)));
  }

  wire(): WireRequest[] | undefined {
    return this.read("wire.jsonl", (text) => {
      const [header, ...lines] = text.split("\n").filter((line) => line !== "");
      WIRE_HEADER.parse(JSON.parse(header));
      return lines.map((line) => WIRE_REQUEST.parse(JSON.parse(line)));
    });
  }

  /** They are known by where they lie, so that a report which is drawn again keeps its links. */
  relatedPages(): RelatedPage[] {
    if (this.folder === undefined) return [];
    const folder = resolve(this.folder);
    const parent = dirname(folder);
    const pages: RelatedPage[] = [];
    const addIfThere = (relation: RelatedPage["relation"], home: string, sign: string, page: string) => {
      if (existsSync(join(home, sign))) pages.push({ relation, file: join(home, page) });
    };
    if (basename(parent) === "cases") addIfThere("suite", dirname(parent), "suite.json", "index.html");
    if (basename(folder).startsWith("trial-")) addIfThere("hunt", parent, "hunt.json", "report.html");
    if (basename(folder) === "shrunk") addIfThere("whole", parent, "history.jsonl", "report.html");
    addIfThere("shrunk", join(folder, "shrunk"), "report.html", "report.html");
    return pages;
  }

  private read<T>(name: string, parse: (text: string) => T): T | undefined {
    if (this.folder === undefined || !existsSync(join(this.folder, name))) return undefined;
    try {
      return parse(readFileSync(join(this.folder, name), "utf8"));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      const cause = issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error);
      this.problems.push(`${name} could not be read (${cause}).`);
      return undefined;
    }
  }
}
