import { expect, test } from "vitest";
import { Backlog } from "../../dist/workloads/app/backlog.js";
import { settle } from "../../dist/workloads/app/settle.js";

/**
 * Input 1 is passed over at time 0, and the wait for it begins `ageS` later. Gives how many seconds that wait takes, on a
 * clock that jumps to each timer.
 */
async function secondsWaited({ standing, ageS = 0, comesAtS, returnedAfterS, retryMs }) {
  let nowMs = 0;
  const clock = {
    monotonicMs: () => nowMs,
    after(delayMs, action) {
      nowMs += delayMs;
      if (nowMs >= comesAtS * 1000) backlog.cover(owed, 0);
      action();
    },
  };
  const backlog = new Backlog(clock);
  const [owed, retried, later] = [1, 2, 3].map((id) =>
    Object.assign(backlog.add({ id }, { partition: 0 }, false), { isStored: true }),
  );
  backlog.cover(later, 0);
  nowMs = (returnedAfterS ?? 0) * 1000;
  backlog.cover(retried, 0);
  nowMs = ageS * 1000;
  await settle({ env: { clock }, patienceMs: 72_000 }, { backlog, retryMs, standingOf: async () => standing });
  return Math.round(nowMs / 1000 - ageS);
}

test.each([
  ["committed past, long ago", { standing: "consumed", ageS: 40 }, 5],
  ["committed past, just now", { standing: "consumed" }, 15],
  ["perhaps under a lease, or in a topic for retries", { standing: "unknown" }, 35],
  ["the same, long ago", { standing: "unknown", ageS: 40 }, 5],
  ["not committed past", { standing: "held", ageS: 40 }, 72],
  ["not committed past, and then answered", { standing: "held", comesAtS: 50 }, 50],
  [
    "committed past, by an application that once took 20 s to retry",
    { standing: "consumed", ageS: 40, returnedAfterS: 20 },
    30,
  ],
  ["committed past, where the file says that retries take 90 s", { standing: "consumed", retryMs: 90_000 }, 90],
])("the wait for an input that is %s", async (_, circumstances, seconds) => {
  expect(await secondsWaited(circumstances)).toBe(seconds);
});
