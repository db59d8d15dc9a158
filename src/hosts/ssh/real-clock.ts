import { type Machine, run, type Script } from "../remote/machine.js";

/** Ties a machine's true time to its uptime, which setting the clock does not move. */
export interface ClockAnchor {
  readonly bootId: string;
  /** The true wall clock when the uptime was zero. */
  readonly bootedAtMs: number;
}

/** The leading 1 keeps a shell from reading hundredths such as 08 as octal. */
const UPTIME = `read -r up idle </proc/uptime; up=$((\${up%.*} * 1000 + (1\${up#*.} - 100) * 10))`;

const ANCHOR: Script = {
  purpose: "read the clock",
  code: `now=$(date +%s%3N); ${UPTIME}; echo; echo $((now - up))`,
};

/** `date -s` calls clock_settime. After a reboot the anchor is void, and the machine has set its clock itself. */
const SET: Script = {
  purpose: "set the clock",
  asRoot: true,
  code: `read -r boot </proc/sys/kernel/random/boot_id
[ "$boot" = "$1" ] || exit 0
${UPTIME}
ms=$(($2 + up))
date -s "@$((ms / 1000)).$(printf %03d $((ms % 1000)))" >/dev/null && echo set`,
};

export async function anchorClock(machine: Machine, bootId: string): Promise<ClockAnchor> {
  return { bootId, bootedAtMs: Number((await run(machine, ANCHOR, [])).trim().split("\n").pop()) };
}

/** Sets the machine's own clock to the true time plus the offset, and says whether it did. See `clockObjection`. */
export async function setRealClock(machine: Machine, anchor: ClockAnchor, offsetMs: number): Promise<boolean> {
  const atBootMs = Math.round(anchor.bootedAtMs + offsetMs);
  // A shell would read any other word as zero, and go back to 1970.
  if (!Number.isSafeInteger(atBootMs)) throw new Error(`the true time of ${machine.name} is not known`);
  return (await run(machine, SET, [anchor.bootId, String(atBootMs)])).endsWith("set\n");
}
