import { expect, test } from "vitest";
import { EVERY_FAULT, simulated } from "../../pipeline/simulated.js";

const JOBS = ["keyed", "window", "salted", "pass-through"];
const SEEDS = Array.from({ length: 20 }, (_, i) => i + 1);

test.each(["aligned", "unaligned"])("with %s checkpoints, 20 seeds in a row are exactly-once", async (checkpoints) => {
  for (const seed of SEEDS) {
    const flags = { seed, job: JOBS[seed % JOBS.length], timeLimit: 8, faultInterval: 1.5, nemesis: EVERY_FAULT };
    const { result } = await simulated({ ...flags, batch: 8, engine: { checkpoints, buffer: "16" } });
    expect(result, `seed ${seed}`).toMatchObject({ valid: true, pipeline: { guarantee: "exactly-once" } });
  }
});
