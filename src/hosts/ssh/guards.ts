import { readFileSync, readlinkSync } from "node:fs";
import type { Survey } from "../remote/survey.js";

/** Each objection says why a fault must not be used on a machine. `others` are the machines of the other nodes. */

export type Identity = Pick<Survey, "bootId" | "netNamespace">;

/** The kernel gives its first pid namespace this number. Any other belongs to a container. */
const FIRST_PID_NAMESPACE = "pid:[4026531836]";

/** Undefined where the controlling machine is not Linux, and so shares no kernel with one that is. */
export function ownIdentity(): Identity | undefined {
  if (process.platform !== "linux") return undefined;
  const bootId = readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
  return { bootId, netNamespace: readlinkSync("/proc/self/ns/net") };
}

export function clockObjection(it: Survey, own: Identity | undefined, others: readonly Survey[]): string | undefined {
  if (it.bootId === own?.bootId) return "it shares a kernel, and so a clock, with the machine that runs weirtest";
  if (it.container || it.pidNamespace !== FIRST_PID_NAMESPACE) return "it is a container, whose clock is its host's";
  if (others.some(({ bootId }) => bootId === it.bootId)) return "it shares a kernel with another node's machine";
  return undefined;
}

export function firewallObjection(it: Survey, own: Identity | undefined, others: readonly Survey[]) {
  const isSame = (other?: Identity): boolean => other?.bootId === it.bootId && other.netNamespace === it.netNamespace;
  const [ours] = it.sshConnection.split(" ");
  if (isSame(own)) return "its firewall is that of the machine that runs weirtest";
  if (others.some(isSame)) return "it holds more than one node; give each node a machine of its own";
  if (addressOf(it).includes(":")) return "it is reached by IPv6, and the rules are for IPv4";
  if (others.some((other) => addressOf(other) === ours))
    return `our connection comes from ${ours}, another node's address, and would be cut too`;
  return undefined;
}

/** Where our connection arrived. Behind a cloud's address translation, that is the private address. */
export function addressOf({ sshConnection }: Survey): string {
  return sshConnection.split(" ")[2] ?? "";
}
