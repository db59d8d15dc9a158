// Simulated seconds each real second, in one of the threads that a sweep uses. Checking the history is included.
import { registryFor } from "../dist/src/core/registry.js";
import { onAllCores } from "../dist/src/sim/pool.js";
import { drawScenario } from "../dist/src/sim/scenario.js";

const WARM_UP_SEEDS = 10;
const MEASURED_SEEDS = 20;
const FLAGS = { workload: "queue", nemesis: "all", rate: 50, timeLimit: 20 };

async function measure(what, flags, simulate) {
  const total = { simulatedMs: 0, realMs: 0 };
  for (let seed = 1; seed <= WARM_UP_SEEDS + MEASURED_SEEDS; seed++) {
    const { verdict, simulatedMs, realMs } = await simulate(
      drawScenario(await registryFor(), { ...FLAGS, ...flags }, seed),
    );
    if (verdict !== true) throw new Error(`seed ${seed} is not valid`);
    if (seed <= WARM_UP_SEEDS) continue;
    total.simulatedMs += simulatedMs;
    total.realMs += realMs;
  }
  console.log(`${what}: ${(total.simulatedMs / total.realMs).toFixed(1)} simulated seconds each second`);
}

export async function run() {
  // One job, so one thread.
  await onAllCores([undefined], async (_, simulate) => {
    await measure("as the seeds draw it, three in four with transactions", {}, simulate);
    await measure("every operation a transaction", { transactions: true }, simulate);
  });
}
