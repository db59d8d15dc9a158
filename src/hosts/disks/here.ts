import { existsSync } from "node:fs";
import { findTool, runTool } from "../tools.js";
import { DISK_TOOLS } from "./scripts.js";

/** Disk images on this machine, for the `local` and `netns` hosts. */

/**
 * Adds to a launcher what runs its command in a mount namespace of its own, unless it does so already. When that ends,
 * so do the images' mounts and loop devices. Its mounts are private and then shared anew, so that an unmount reaches
 * the namespaces that are made inside it, and nothing reaches the machine's.
 */
export function withPrivateMounts(launcher: readonly string[]): string[] {
  const unshare = launcher.includes("--mount") ? [] : ["unshare", "--mount", "--propagation", "private"];
  return [...launcher, ...unshare, "sh", "-c", 'mount --make-rshared / && exec "$@"', "mounts"];
}

export async function disksObstacle(): Promise<string | undefined> {
  const lack = await lackOfThisMachine();
  return lack && `power and disk faults put each node's folder on a disk image, ${lack}`;
}

async function lackOfThisMachine(): Promise<string | undefined> {
  if (process.platform !== "linux") return "which needs Linux";
  if (process.getuid?.() !== 0) return "which needs root";
  const missing = Object.keys(DISK_TOOLS).find((tool) => !findTool(tool));
  if (missing) return `and ${missing} is missing; install the ${DISK_TOOLS[missing]} package`;
  const advice = "a container must be privileged";
  if (!existsSync("/dev/loop-control")) return `and this machine has no loop devices; ${advice}`;
  const { code, output } = await runTool([...withPrivateMounts([]), "losetup", "--find"]);
  return code === 0 ? undefined : `and that is refused here (${output}); ${advice}`;
}
