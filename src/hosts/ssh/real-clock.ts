import { UserError } from "../../env/errors.js";
import { DATE_FORMAT, parseDate } from "../date.js";
import { type Machine, run, type Script } from "../remote/machine.js";

/** Ties a machine's true time to its uptime, which setting the clock does not move. */
export interface ClockAnchor {
  readonly bootId: string;
  /** The true wall clock when the uptime was zero. */
  readonly bootedAtMs: number;
}

/** A time that is further than this from the controlling machine's is taken for a misreading. */
const MAX_DISAGREEMENT_MS = 86_400_000;

/** The leading 1 keeps a shell from reading hundredths such as 08 as octal. */
const UPTIME = `read -r up idle </proc/uptime; up=$((\${up%.*} * 1000 + (1\${up#*.} - 100) * 10))`;

const ANCHOR: Script = {
  purpose: "read the clock",
  code: `now=$(date ${DATE_FORMAT}); ${UPTIME}; echo; echo "$up $now"`,
};

/** `date -s` calls clock_settime. After a reboot the anchor is void, and the machine has set its clock itself. */
const SET: Script = {
  purpose: "set the clock",
  asRoot: true,
  code: `read -r boot </proc/sys/kernel/random/boot_id
[ "$boot" = "$1" ] || exit 0
${UPTIME}
ms=$(($2 + up))
off=$((ms - $3))
[ "\${off#-}" -le ${MAX_DISAGREEMENT_MS} ] || { echo "its noted time is more than a day from ours; set it by hand"; exit 1; }
date -s "@$((ms / 1000)).$(printf %03d $((ms % 1000)))" >/dev/null && echo set`,
};

export async function anchorClock(machine: Machine, bootId: string): Promise<ClockAnchor> {
  const [, uptimeMs, printed = ""] = /(?:^|\n)(\d+) (.*)\n$/.exec(await run(machine, ANCHOR, [])) ?? [];
  const nowMs = parseDate(printed);
  const refusal = `refusing to set the clock of ${machine.name}: date ${DATE_FORMAT} there prints "${printed}"`;
  if (nowMs === undefined) throw new UserError(`${refusal}, and not seconds and nanoseconds; install GNU coreutils`);
  if (Math.abs(nowMs - Date.now()) > MAX_DISAGREEMENT_MS) {
    throw new UserError(`${refusal}, which is more than a day from this machine's time; set it right first`);
  }
  return { bootId, bootedAtMs: nowMs - Number(uptimeMs) };
}

/** Sets the machine's own clock to the true time plus the offset, and says whether it did. See `clockObjection`. */
export async function setRealClock(machine: Machine, anchor: ClockAnchor, offsetMs: number): Promise<boolean> {
  const atBootMs = Math.round(anchor.bootedAtMs + offsetMs);
  // A shell would read any other word as zero, and go back to 1970.
  if (!Number.isSafeInteger(atBootMs)) throw new Error(`the true time of ${machine.name} is not known`);
  const expectedMs = Math.round(Date.now() + offsetMs);
  return (await run(machine, SET, [anchor.bootId, String(atBootMs), String(expectedMs)])).endsWith("set\n");
}
