import { homedir } from "node:os";
import { join, posix, resolve } from "node:path";
import { Option } from "commander";
import { plainText } from "../../../reports/terminal.js";
import { UserError } from "../../env/errors.js";
import { connect, findSocket } from "../../hosts/docker/engine.js";
import { DockerHosts } from "../../hosts/docker/hosts.js";
import type { Hosts, Needs } from "../../hosts/hosts.js";
import { LocalHosts } from "../../hosts/local.js";
import { NetnsHosts, netnsObstacle } from "../../hosts/netns.js";
import type { RemoteOptions } from "../../hosts/remote/hosts.js";
import { SshHosts } from "../../hosts/ssh/hosts.js";
import { parseTarget } from "../../hosts/ssh/target.js";
import { choiceFlag, listFlag, numberFlag } from "../flags.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";

/** The values of `HOST_FLAGS`. */
export interface HostOptions {
  readonly hosts?: string;
  readonly basePort?: number;
  readonly dockerSocket?: string;
  readonly dockerImage?: string;
  readonly sshHosts?: readonly string[];
  readonly sshKey?: string;
  readonly sshAgent?: string;
  readonly sshKnownHosts?: string;
  readonly sshFolder?: string;
  readonly sshRealClock?: boolean;
}

interface HostKind {
  make(options: HostOptions, place: RemoteOptions): Hosts;
  /** What keeps these hosts from working here with those needs, if anything, and what to do about it. */
  obstacle(needs: Needs, options?: HostOptions): Promise<string | undefined>;
}

export const HOSTS: Readonly<Record<string, HostKind>> = {
  local: {
    make: ({ basePort }, { logFolder }) => new LocalHosts(logFolder, basePort),
    obstacle: async () => (process.platform === "win32" ? "Windows has no SIGSTOP; run weirtest in WSL" : undefined),
  },
  netns: { make: (_, { logFolder }) => new NetnsHosts(logFolder), obstacle: netnsObstacle },
  docker: {
    make: ({ dockerSocket, dockerImage, basePort }, place) =>
      new DockerHosts({ ...place, socket: dockerSocket, image: dockerImage, basePort }),
    obstacle: (_, options = {}) => refusalOf(() => connect(findSocket(options.dockerSocket))),
  },
  ssh: {
    make: sshHosts,
    obstacle: (needs, options = {}) => refusalOf(() => sshHosts(options, { logFolder: "", say() {} }).examine(needs)),
  },
};

function sshHosts(options: HostOptions, place: RemoteOptions): SshHosts {
  const { sshHosts: targets = [], sshKey, sshAgent, sshKnownHosts, sshFolder = "/var/tmp" } = options;
  if (targets.length === 0) throw new UserError("name the machines with --ssh-hosts");
  if (!posix.isAbsolute(sshFolder)) throw new UserError("--ssh-folder must be an absolute path");
  const agent = sshAgent ?? (sshKey ? undefined : process.env.SSH_AUTH_SOCK);
  if (!sshKey && !agent) throw new UserError("no SSH agent is running; start one, or give --ssh-key");
  return new SshHosts({
    ...place,
    targets: targets.map(parseTarget),
    // Absolute, since `clean` may run in another folder.
    access: {
      knownHosts: resolve(sshKnownHosts ?? join(homedir(), ".ssh/known_hosts")),
      key: sshKey ? resolve(sshKey) : undefined,
      agent: agent ? resolve(agent) : undefined,
    },
    folder: sshFolder,
    realClock: options.sshRealClock === true,
    basePort: options.basePort,
  });
}

async function refusalOf(trial: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await trial();
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return plainText(error.message);
    throw error;
  }
}

/** How to reach a Docker engine and SSH machines. `doctor` takes these too. */
export function accessFlags(): Option[] {
  return [
    new Option("--docker-socket <path>", "the Docker engine's socket (default: from DOCKER_HOST, or Docker's own)"),
    listFlag("--ssh-hosts <machines>", "the machines for --hosts ssh, each as [user@]host[:port]"),
    new Option("--ssh-key <file>", "a private key to log in with"),
    new Option("--ssh-agent <socket>", "an agent to log in with (default without --ssh-key: SSH_AUTH_SOCK)"),
    new Option("--ssh-known-hosts <file>", "the host keys to trust (default: ~/.ssh/known_hosts)"),
    new Option("--ssh-real-clock", "let the clock fault set the machines' own clocks, in place of libfaketime"),
  ];
}

export const HOST_FLAGS: FlagGroup = {
  heading: "Hosts:",
  flags: () => [
    choiceFlag("--hosts <kind>", "where the nodes run", Object.keys(HOSTS)).default("local"),
    numberFlag(
      "--base-port <port>",
      "the first of the nodes' ports (default: any that are free; 19092 on ssh)",
      1,
      65_000,
    ),
    new Option("--docker-image <image>", "the base image of every node, in place of the system's own"),
    ...accessFlags(),
    new Option("--ssh-folder <path>", "where the nodes' folders go on the machines (default: /var/tmp)"),
  ],
};

export async function makeHosts(options: RunOptions, { outDir, say }: Setting): Promise<Hosts> {
  // Ignoring it would run the test somewhere other than the user meant.
  const stray = Object.keys(options)
    .map((name) => /^(docker|ssh)[A-Z]/.exec(name)?.[1])
    .find((kind) => kind !== undefined && kind !== options.hosts);
  if (stray) throw new UserError(`the --${stray}-* flags need --hosts ${stray}`);
  // A machine's own words may be among them.
  const sayPlainly = (message: string): void => say(message.split("\n").map(plainText).join("\n"));
  return HOSTS[options.hosts].make(options, { logFolder: join(outDir, "logs"), say: sayPlainly });
}
