import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runTool } from "../hosts/tools.js";
import { cached, cacheFolder, filesIn, runBuildStep, type Say } from "./build.js";

/** From this release on, Go fetches the newer toolchain that a module asks for. */
const OLDEST_MINOR = 21;

export async function goObstacle(): Promise<string | undefined> {
  const { code, output } = await runTool(["go", "version"]);
  const advice = `install Go, version 1.${OLDEST_MINOR} or later`;
  if (code !== 0) return `go is missing; ${advice}`;
  const minor = Number(/ go1\.(\d+)/.exec(output)?.[1]);
  return minor < OLDEST_MINOR ? `go is version 1.${minor}; ${advice}` : undefined;
}

/** A release of a dependency, in place of the one that go.mod asks for. */
export interface Pin {
  /** As `module@version`. */
  readonly release: string;
  /** The build tags that choose the sources for it. */
  readonly tags: readonly string[];
}

/** Gives the program that a module's sources make, and builds it on first use. */
export async function buildGoProgram(sources: string, say: Say, pin?: Pin): Promise<string> {
  const pinned = pin?.release;
  const name = basename(sources);
  const texts = filesIn(sources, /\.go$|^go\.(mod|sum)$/, "Go sources").map((file) => readFileSync(file, "utf8"));
  const inputs = [process.platform, process.arch, ...texts, ...(pinned ? [pinned] : [])];
  const folder = await cached(name, inputs, async (built, scratch) => {
    say(`building ${name} with Go; later runs take it from ${cacheFolder()}`);
    const cwd = pinned ? await copyWith(pinned, sources, join(scratch, "sources"), say) : sources;
    const argv = [
      "go",
      "build",
      "-buildvcs=false",
      `-tags=${pin?.tags.join(",") ?? ""}`,
      "-o",
      join(built, name),
      ".",
    ] as const;
    await runBuildStep({ argv, cwd, purpose: `build ${pinned ?? name}` }, say);
  });
  return join(folder, name);
}

/** The other modules are chosen afresh, since those in go.mod may be too new for the pinned one. */
async function copyWith(pinned: string, sources: string, cwd: string, say: Say): Promise<string> {
  cpSync(sources, cwd, { recursive: true });
  const goMod = join(cwd, "go.mod");
  writeFileSync(goMod, readFileSync(goMod, "utf8").replace(/^require \([^)]*\)/gm, ""));
  await runBuildStep({ argv: ["go", "get", pinned, "."], cwd, purpose: `fetch ${pinned}` }, say);
  return cwd;
}
