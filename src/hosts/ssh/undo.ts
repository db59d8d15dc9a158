import { REMOVE_CHAIN } from "../remote/firewall.js";
import { type Machine, run } from "../remote/machine.js";
import { REMOVE } from "../remote/scripts.js";
import { SET_LIMITS } from "../remote/shaper.js";
import { rescueLog } from "../remote/transfer.js";
import type { Leftover } from "../workspace.js";
import { SshMachine } from "./machine.js";
import { type ClockAnchor, setRealClock } from "./real-clock.js";
import type { Access, Target } from "./target.js";

/** All that one node may leave on its machine. */
export interface SshLeftover extends Leftover {
  readonly kind: "ssh";
  readonly target: Target;
  readonly access: Access;
  readonly root: string;
  /** Where its log belongs on this machine. */
  readonly log: string;
  readonly chain?: string;
  readonly handle?: string;
  readonly anchor?: ClockAnchor;
}

/** Tries every step, so that a failure of one does not leave the others' faults in place. */
export async function restore(machine: Machine, { root, chain, handle, anchor }: SshLeftover): Promise<string[]> {
  const removed = (output: string): boolean => output.endsWith("removed\n");
  const steps: [string, Promise<boolean> | undefined][] = [
    ["set the clock right", anchor && setRealClock(machine, anchor, 0)],
    [`removed the chain ${chain}`, chain ? run(machine, REMOVE_CHAIN, [chain]).then(removed) : undefined],
    ["removed the limits on its links", handle ? run(machine, SET_LIMITS, [handle]).then(removed) : undefined],
    [`stopped the node and removed ${root}`, run(machine, REMOVE, [root]).then(removed)],
  ];
  const results = await Promise.allSettled(steps.map(([, step]) => step));
  return results.flatMap((result, i) => {
    if (result.status === "rejected") throw result.reason;
    return result.value ? [`${steps[i][0]} on ${machine.name}`] : [];
  });
}

export async function undoSsh(noted: Leftover): Promise<string[]> {
  const leftover = noted as SshLeftover;
  const machine = new SshMachine(leftover.target, leftover.access);
  await rescueLog(machine, leftover.root, leftover.log);
  return restore(machine, leftover).finally(() => machine.close());
}
