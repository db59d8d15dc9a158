import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

const INSTALL_TIMEOUT_MS = 600_000;

/**
 * Builds a release of nats-server on first use, and gives the folder that holds it.
 * @param {string} version
 * @param {(message: string) => void} say
 */
export async function installServer(version, say) {
  if (!/^2\.\d+\.\d+(-[\w.]+)?$/.test(version))
    throw new Error(`--nats-version takes a release such as 2.10.23, not "${version}"`);
  const { WEIRTEST_CACHE, XDG_CACHE_HOME } = process.env;
  const cache = WEIRTEST_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "weirtest");
  const folder = resolve(cache, `nats-server-${version}`);
  if (existsSync(join(folder, "nats-server"))) return folder;

  say(`building nats-server ${version} with go install`);
  mkdirSync(folder, { recursive: true });
  // Built aside, so that another run never starts half a program.
  const aside = mkdtempSync(`${folder}-`);
  try {
    await promisify(execFile)("go", ["install", `github.com/nats-io/nats-server/v2@v${version}`], {
      env: { ...process.env, GOBIN: aside, CGO_ENABLED: "0" },
      timeout: INSTALL_TIMEOUT_MS,
    });
    renameSync(join(aside, "nats-server"), join(folder, "nats-server"));
  } catch (error) {
    throw new Error(`cannot build nats-server ${version}, which needs Go on the PATH: ${error}`);
  } finally {
    rmSync(aside, { recursive: true, force: true });
  }
  return folder;
}
