import { join } from "node:path";
import type { Hosts } from "../../hosts/hosts.js";
import { isAlive, type Leftover } from "../../hosts/ledger.js";
import { LocalHosts } from "../../hosts/local.js";
import { NetnsHosts, netnsObstacle } from "../../hosts/netns.js";
import { signalGroup } from "../../hosts/processes.js";
import { choiceFlag, numberFlag } from "../flags.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";

interface HostKind {
  make(options: RunOptions, logFolder: string): Hosts | Promise<Hosts>;
  /** What keeps these hosts from working here with those needs, if anything, and what to do about it. */
  obstacle(needs: { partitions?: boolean; clockSkew?: boolean }): Promise<string | undefined>;
}

export const HOSTS: Readonly<Record<string, HostKind>> = {
  local: {
    make: (options, logFolder) => new LocalHosts(logFolder, options.basePort as number | undefined),
    obstacle: async () => (process.platform === "win32" ? "Windows has no SIGSTOP; run weirtest in WSL" : undefined),
  },
  netns: { make: (_, logFolder) => new NetnsHosts(logFolder), obstacle: netnsObstacle },
};

/** How `clean` undoes each kind of leftover. It says what it did, if there was anything to do. */
export const UNDO: Readonly<Record<string, (leftover: Leftover) => Promise<string | undefined>>> = {
  async process(leftover) {
    if (!isAlive(leftover)) return undefined;
    signalGroup(Number(leftover.pid), "SIGKILL");
    return `killed node ${leftover.node} (process ${leftover.pid})`;
  },
};

export const HOST_FLAGS: FlagGroup = {
  heading: "Hosts:",
  flags: () => [
    choiceFlag("--hosts <kind>", "where the nodes run", Object.keys(HOSTS)).default("local"),
    numberFlag(
      "--base-port <port>",
      "the first of the nodes' ports on local hosts (default: any that are free)",
      1,
      65_000,
    ),
  ],
};

export async function makeHosts(options: RunOptions, { outDir }: Setting): Promise<Hosts> {
  return HOSTS[options.hosts].make(options, join(outDir, "logs"));
}
