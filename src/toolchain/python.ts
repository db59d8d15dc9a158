import { join } from "node:path";
import { runTool } from "../hosts/tools.js";
import { cached, cacheFolder, runBuildStep, type Say } from "./build.js";

const OLDEST_MINOR = 9;
const IDENTITY = "import sys; print(sys.version.split()[0], sys.base_prefix)";

export async function pythonObstacle(): Promise<string | undefined> {
  const { code, output } = await runTool(["python3", "--version"]);
  const advice = `install Python, version 3.${OLDEST_MINOR} or later`;
  if (code !== 0) return `python3 is missing; ${advice}`;
  const minor = Number(/Python 3\.(\d+)/.exec(output)?.[1]);
  if (minor < OLDEST_MINOR) return `python3 is version 3.${minor}; ${advice}`;
  const hasVenv = (await runTool(["python3", "-c", "import ensurepip, venv"])).code === 0;
  return hasVenv ? undefined : "python3 cannot make a virtual environment; install python3-venv";
}

/** Gives an interpreter that has this release of a package, and makes its environment on first use. */
export async function pythonWith(name: string, version: string, say: Say): Promise<string> {
  const interpreter = (await runTool(["python3", "-c", IDENTITY])).output;
  const folder = await cached(
    `${name}-${version}`,
    [process.platform, process.arch, interpreter],
    async (built, cwd) => {
      say(`fetching ${name} ${version} with pip; later runs take it from ${cacheFolder()}`);
      await runBuildStep({ argv: ["python3", "-m", "venv", built], cwd, purpose: "make a virtual environment" }, say);
      // Wheels only: a build from source would link to whichever C library the machine has.
      const pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"];
      const argv = ["python3", ...pip, `${name}==${version}`] as const;
      await runBuildStep({ argv, program: pythonIn(built), cwd, purpose: `fetch a wheel of ${name} ${version}` }, say);
    },
  );
  return pythonIn(folder);
}

function pythonIn(environment: string): string {
  return join(environment, "bin", "python3");
}
