import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../../dist/src/hosts/remote/machine.js";
import { anchorClock, setRealClock } from "../../../dist/src/hosts/ssh/real-clock.js";
import { faketimeEnv, findFaketime } from "../../../dist/src/hosts/tools.js";
import { scratch } from "../../support/cli.js";
import { findTool, needTools, skipUnless } from "../../support/tools.js";
import { NO_CLOCK } from "./lab.js";

const HOUR_MS = 3_600_000;
const SYS_TIME = 1n << 25n;

/**
 * A machine whose clock is libfaketime's, and whose programs have no right to set a real one. Debian's libfaketime
 * does not take over clock_settime, so a stand-in for `date -s` has the real `date` read the time and moves the offset.
 * `reading` is shell code that answers the other calls of `date`, with the real one in `$date`.
 */
async function machineWithFakeClock(context, reading = 'exec $date "$@"') {
  needTools(context, "faketime", "setpriv");
  skipUnless(context, process.getuid() === 0, "dropping a capability for good needs root");
  const folder = scratch();
  const [offset, date] = [join(folder, "offset"), findTool("date")];
  writeFileSync(offset, "+0\n");
  const standIn = `#!/bin/sh
date=${date}
[ "$1" = -s ] || { ${reading}; exit; }
ms=$(( $(${date} -d "$2" +%s%3N) - $(env -u LD_PRELOAD ${date} +%s%3N) ))
printf '%+.3f\\n' "\${ms}e-3" >${offset}.new && mv ${offset}.new ${offset}`;
  writeFileSync(join(folder, "date"), standIn, { mode: 0o755 });
  const variables = Object.entries({ PATH: `${folder}:/usr/bin:/bin`, ...faketimeEnv(findFaketime(), offset) });
  // libfaketime leaves files in /dev/shm.
  const privateShm = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh"];

  const machine = {
    name: "the fake",
    async open(argv) {
      const [command, ...args] = [...NO_CLOCK, ...privateShm, "env", ...variables.map((it) => it.join("=")), ...argv];
      const child = spawn(command, args);
      const { stdin, stdout, stderr } = child;
      stdin.on("error", () => {});
      return { stdin, stdout, stderr, exited: new Promise((resolve) => child.on("close", resolve)), close() {} };
    },
  };
  const shell = (code) => run(machine, { purpose: "test", code }, []);
  const [, bounding] = /CapBnd:\s*(\w+)/.exec(await shell("cat /proc/self/status"));
  expect(BigInt(`0x${bounding}`) & SYS_TIME).toBe(0n);

  const bootId = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  return { machine, bootId, offsetMs: () => Number(readFileSync(offset, "utf8")) * 1000, shell };
}

test("a machine's own clock is set from its uptime, so that offsets never add up", async (context) => {
  const { machine, bootId, offsetMs, shell } = await machineWithFakeClock(context);
  const startedAtMs = Date.now();
  const anchor = await anchorClock(machine, bootId);
  for (const wantedMs of [HOUR_MS, HOUR_MS, -2 * HOUR_MS - 250, 0]) {
    expect(await setRealClock(machine, anchor, wantedMs)).toBe(true);
    // The uptime counts hundredths, and a stall between two readings adds its length.
    const slackMs = 20 + Date.now() - startedAtMs;
    expect(Math.abs(offsetMs() - wantedMs)).toBeLessThan(slackMs);
    expect(Math.round((Number(await shell("date +%s%3N")) - Date.now() - wantedMs) / HOUR_MS) + 0).toBe(0);
  }
});

test("a date that ignores the width of %N, as uutils' does, sets the right time", async (context) => {
  const ignoresWidth = 'exec $date "$(echo "$1" | sed s/%3N/%N/)"';
  const { machine, bootId, offsetMs } = await machineWithFakeClock(context, ignoresWidth);
  expect(await setRealClock(machine, await anchorClock(machine, bootId), HOUR_MS)).toBe(true);
  expect(Math.round(offsetMs() / HOUR_MS)).toBe(1);
});

test.for([
  ["$date +%s.%%N", /prints "\d+\.%N", and not seconds/],
  ["$date +%s.97839160", /and not seconds and nanoseconds/],
  ["echo 86400.000000000", /more than a day/],
])("a clock that reads wrongly is not set: %s", async ([reading, cause], context) => {
  const { machine, bootId } = await machineWithFakeClock(context, reading);
  await expect(anchorClock(machine, bootId)).rejects.toThrow(cause);
});

test("a clock is left alone after a reboot, or when its true time is not known", async (context) => {
  const { machine, bootId, offsetMs } = await machineWithFakeClock(context);
  expect(await setRealClock(machine, await anchorClock(machine, "an earlier boot"), HOUR_MS)).toBe(false);
  await expect(setRealClock(machine, { bootId, bootedAtMs: Number.NaN }, 0)).rejects.toThrow("not known");
  await expect(setRealClock(machine, { bootId, bootedAtMs: Date.now() * 1000 }, 0)).rejects.toThrow("more than a day");
  expect(offsetMs()).toBe(0);
});
