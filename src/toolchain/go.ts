import { readFileSync } from "node:fs";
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

/** Gives the program that a module's sources make, and builds it on first use. */
export async function buildGoProgram(sources: string, say: Say): Promise<string> {
  const name = basename(sources);
  const texts = filesIn(sources, /\.go$|^go\.(mod|sum)$/, "Go sources").map((file) => readFileSync(file, "utf8"));
  const folder = await cached(name, [process.platform, process.arch, ...texts], async (built) => {
    say(`building ${name} with Go; later runs take it from ${cacheFolder()}`);
    const argv = ["go", "build", "-buildvcs=false", "-o", join(built, name), "."] as const;
    await runBuildStep({ argv, cwd: sources, purpose: `build ${name}` }, say);
  });
  return join(folder, name);
}
