import { UserError } from "../../env/errors.js";
import { DISK_TOOLS } from "../disks/scripts.js";
import type { Needs } from "../hosts.js";
import { usesFirewall } from "../kernel-links.js";
import { type Machine, run, type Script } from "./machine.js";

/** What a machine says of itself. A fact that it cannot tell is empty. */
export interface Survey {
  readonly bootId: string;
  readonly netNamespace: string;
  readonly pidNamespace: string;
  /** A sign that it is a container. */
  readonly container: string;
  /** The client's address and port, then the server's. */
  readonly sshConnection: string;
  readonly faketime: string;
  readonly missing: string;
  /** The TCP ports that something listens on, in hexadecimal. */
  readonly listening: string;
}

const TOOLS: Readonly<Record<string, { from: string; only?: keyof Needs }>> = {
  setsid: { from: "util-linux" },
  tar: { from: "tar" },
  "iptables-restore": { from: "iptables", only: "partitions" },
  tc: { from: "iproute2", only: "narrowLink" },
  ip: { from: "iproute2", only: "narrowLink" },
  bash: { from: "bash", only: "partitions" },
  timeout: { from: "coreutils", only: "partitions" },
  ...Object.fromEntries(
    Object.entries({ ...DISK_TOOLS, nsenter: "util-linux", setpriv: "util-linux" }).map(([tool, from]) => [
      tool,
      { from, only: "ownDisks" },
    ]),
  ),
};

const SURVEY: Script = {
  purpose: "look around",
  code: `PATH="$PATH:/usr/sbin:/sbin"
exec 2>/dev/null
echo
echo bootId=$(cat /proc/sys/kernel/random/boot_id)
echo "netNamespace=$(readlink /proc/self/ns/net)"
echo "pidNamespace=$(readlink /proc/self/ns/pid)"
echo container=$(ls /.dockerenv /run/.containerenv /run/systemd/container /proc/vz/veinfo)
echo sshConnection=$SSH_CONNECTION
echo faketime=$(for folder in /usr/lib/*-linux-* /usr/lib64 /usr/lib /usr/local/lib; do
  ls "$folder/faketime/libfaketimeMT.so.1" && break
done)
echo missing=$(for tool; do command -v "$tool" >/dev/null || echo "$tool"; done)
echo listening=$(sed -n 's/^ *[0-9]*: [0-9A-F]*:\\([0-9A-F]*\\) [0-9A-F:]* 0A .*/\\1/p' /proc/net/tcp /proc/net/tcp6)`,
};

/** It throws if the machine lacks a tool that those needs call for. */
export async function survey(machine: Machine, needs: Needs): Promise<Survey> {
  const all = { ...needs, partitions: usesFirewall(needs) };
  const wanted = Object.entries(TOOLS).flatMap(([tool, { only }]) => (!only || all[only] ? [tool] : []));
  const lines = (await run(machine, SURVEY, wanted)).matchAll(/^(\w+)=(.*)$/gm);
  const found = Object.fromEntries([...lines].map(([, name, value]) => [name, value])) as unknown as Survey;
  if (!found.bootId) throw new UserError(`${machine.name} is not Linux with /proc and a POSIX shell`);
  const [tool] = found.missing.split(" ");
  if (tool) throw new UserError(`${tool} is missing on ${machine.name}; install the ${TOOLS[tool].from} package`);
  if (needs.clockSkew && !found.faketime)
    throw new UserError(`libfaketime is missing on ${machine.name}; install the faketime package`);
  return found;
}
