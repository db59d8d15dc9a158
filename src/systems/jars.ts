import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, UserError } from "../env/errors.js";

export interface JarRequest {
  /** As `group:artifact:version`. Their runtime dependencies come too. */
  readonly maven: readonly string[];
  /** A folder of Java sources, compiled against those jars into one more, `sources.jar`. */
  readonly sources?: string;
}

export const COORDINATES = /^[\w.-]+:[\w.-]+:[\w.-]+$/;

const COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";
const TOOL_TIMEOUT_MS = 15 * 60_000;
const OUTPUT_LINES = 8;
const NEEDED = { mvn: "Maven", javac: "a JDK, version 17 or later", jar: "a JDK, version 17 or later" };

export function cacheFolder(): string {
  const { WEIRTEST_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(WEIRTEST_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "weirtest"));
}

/** Gives a folder that holds the jars, and makes it on first use. */
export async function resolveJars({ maven, sources }: JarRequest, say: (message: string) => void): Promise<string> {
  const odd = maven.find((coordinates) => !COORDINATES.test(coordinates));
  if (odd !== undefined) throw new UserError(`"${odd}" is not of the form group:artifact:version`);
  const name = maven[0].split(":").slice(1).join("-");

  const libraries = await cached(name, maven, async (jars, scratch) => {
    say(`fetching ${maven[0]} with Maven; later runs take it from ${cacheFolder()}`);
    await writeFile(join(scratch, "pom.xml"), pomOf(maven));
    const options = ["--batch-mode", "--quiet", "-DincludeScope=runtime", `-DoutputDirectory=${jars}`];
    await runTool("mvn", [...options, COPY_DEPENDENCIES], scratch, `fetch ${maven.join(", ")}`);
  });
  if (sources === undefined) return libraries;

  const files = javaFiles(sources);
  return cached(name, [...maven, ...files.map((file) => readFileSync(file, "utf8"))], async (jars, scratch) => {
    say(`compiling ${sources}`);
    cpSync(libraries, jars, { recursive: true });
    const options = ["--release", "17", "-encoding", "UTF-8", "-proc:none", "-cp", join(jars, "*"), "-d", "classes"];
    await runTool("javac", [...options, ...files], scratch, `compile ${sources}`);
    await runTool("jar", ["cf", join(jars, "sources.jar"), "-C", "classes", "."], scratch, `pack ${sources}`);
  });
}

/** The folder appears by a rename, so an interrupted or a concurrent run never sees half of it. */
async function cached(
  name: string,
  inputs: readonly string[],
  fill: (jars: string, scratch: string) => Promise<void>,
): Promise<string> {
  const digest = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 12);
  const folder = join(cacheFolder(), `${name}-${digest}`);
  if (existsSync(folder)) return folder;
  let scratch: string;
  try {
    mkdirSync(cacheFolder(), { recursive: true });
    scratch = mkdtempSync(`${folder}.partial-`);
  } catch (error) {
    throw new UserError(`cannot write to ${cacheFolder()}: ${messageOf(error)}; set WEIRTEST_CACHE to another folder`);
  }
  try {
    await fill(join(scratch, "jars"), scratch);
    renameSync(join(scratch, "jars"), folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}

function javaFiles(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = names.filter((name) => name.endsWith(".java")).sort();
  if (files.length === 0) throw new UserError(`there are no Java sources in ${folder}`);
  return files.map((name) => resolve(folder, name));
}

function pomOf(maven: readonly string[]): string {
  const identify = (coordinates: string): string => {
    const [group, artifact, version] = coordinates.split(":");
    return `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`;
  };
  const dependencies = maven.map((coordinates) => `<dependency>${identify(coordinates)}</dependency>`).join("");
  const head = `<modelVersion>4.0.0</modelVersion>${identify("weirtest:jars:1")}`;
  return `<project>${head}<dependencies>${dependencies}</dependencies></project>`;
}

function runTool(tool: keyof typeof NEEDED, args: readonly string[], cwd: string, purpose: string): Promise<void> {
  return new Promise((done, fail) => {
    execFile(tool, args, { cwd, timeout: TOOL_TIMEOUT_MS, maxBuffer: 64 << 20 }, (error, stdout, stderr) => {
      if (!error) return done();
      if (error.code === "ENOENT")
        return fail(new UserError(`cannot ${purpose} without ${tool}; install ${NEEDED[tool]}`));
      const lines = `${stdout}${stderr}`.trim().split("\n").slice(0, OUTPUT_LINES);
      fail(new UserError(`${tool} could not ${purpose}${error.killed ? " in time" : ""}:\n  ${lines.join("\n  ")}`));
    });
  });
}
