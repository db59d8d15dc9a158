import { DISK_TIMEOUT_MS } from "../disks/images.js";
import { type Outcome, runTool } from "../tools.js";

/** Runs the scripts that work on the nodes' images, and so knows what must be unmounted before the folders can go. */
export class Mounts {
  private readonly folders = new Set<string>();
  private readonly running = new Set<Promise<Outcome>>();

  run(folder: string, argv: readonly string[]): Promise<Outcome> {
    const script = runTool(argv, { timeoutMs: DISK_TIMEOUT_MS });
    this.folders.add(folder);
    this.running.add(script);
    return script.finally(() => this.running.delete(script));
  }

  /** A script that still runs could mount its image again. */
  async release(): Promise<void> {
    await Promise.all(this.running);
    await Promise.all([...this.folders].map((folder) => runTool(["umount", "--lazy", folder])));
  }
}
