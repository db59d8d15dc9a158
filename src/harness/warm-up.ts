import { type Features, PLAIN } from "../clients/client.js";
import { UserError } from "../env/errors.js";
import { sleep } from "../env/wait.js";
import { APIS, type ApiName } from "../wire/apis.js";
import { askBroker } from "../wire/session.js";
import { exercise, type Step, StepError } from "./exercise.js";
import { failureText } from "./failures.js";
import type { RunContext, Workload } from "./workload.js";

const ROUNDS = 3;
/** Not the run's own, which may be too short on purpose. */
const TRANSACTION_TIMEOUT_MS = 60_000;
const RETRY_MS = 200;
const ANSWER_TIMEOUT_MS = 5000;

/** The requests that each step needs, and the feature of a workload that asks for it. */
const NEEDS: Record<Step, { readonly apis: readonly ApiName[]; readonly feature?: keyof Features }> = {
  "create a topic": { apis: ["Metadata", "CreateTopics"] },
  send: { apis: ["Produce"] },
  poll: { apis: ["ListOffsets", "Fetch"] },
  "send in a transaction": {
    apis: ["FindCoordinator", "InitProducerId", "AddPartitionsToTxn", "EndTxn"],
    feature: "transactions",
  },
  "poll in a group": {
    apis: ["FindCoordinator", "JoinGroup", "SyncGroup", "Heartbeat", "OffsetFetch"],
    feature: "groups",
  },
  "commit an offset": { apis: ["OffsetCommit", "OffsetFetch"], feature: "groups" },
  "commit an offset in a transaction": {
    apis: ["AddOffsetsToTxn", "TxnOffsetCommit", "OffsetFetch"],
    feature: "transactions",
  },
};

/**
 * Uses all that the workload will, on a topic of its own and outside the history. A cold JVM takes seconds over its
 * first requests, and the first faults would otherwise hit a system that holds nothing.
 */
export async function warmUp(run: RunContext, workload: Workload, speaksKafka: boolean): Promise<void> {
  const { features } = run;
  const { clock } = run.env;
  let clients = 0;

  async function attempt(tried: Features, rounds: number, idempotence = run.settings.idempotence): Promise<void> {
    const clientId = `warm-up-${clients++}`;
    // A transaction that could not end would hold back the plain reads.
    const topic = `${run.prefix}-warm-up${tried === features ? "" : "-plain"}`;
    const partitions = run.entryPoints.map((_, partition) => ({ topic, partition }));
    const client = run.openClient(0, {
      clientId,
      groupId: topic,
      transactionalId: tried.transactions ? topic : undefined,
      transactionTimeoutMs: TRANSACTION_TIMEOUT_MS,
      offsetReset: "earliest",
      autoCommit: false,
      idempotence,
    });
    try {
      for (let round = 0; round < rounds; round++) {
        await exercise(run, client, { features: tried, partitions, value: `${clientId}-${round}` });
      }
    } finally {
      await client.close();
    }
  }

  /** Flags are advised only once the system has been seen to work without what they leave out. */
  async function adviceOn(step: Step, missing: readonly ApiName[]): Promise<string> {
    const lacksIds = missing.includes("InitProducerId");
    const { feature } = NEEDS[step];
    const flag = feature && workload.flagsWithout?.[feature];
    if (feature ? !flag : !lacksIds) return "";
    const flags = [...(flag ? [flag] : []), ...(lacksIds ? ["--no-idempotence"] : [])];
    return attempt(PLAIN, 1, run.settings.idempotence && !lacksIds).then(
      () => `. Plain sends and polls work; to test those, give ${flags.join(" ")}`,
      () => "",
    );
  }

  for (const deadlineMs = clock.monotonicMs() + run.patienceMs; ; await sleep(clock, RETRY_MS)) {
    try {
      return await attempt(features, ROUNDS);
    } catch (error) {
      const cause = failureText(error);
      const step = error instanceof StepError ? error.step : undefined;
      const missing = step && speaksKafka ? await missingFor(run, step) : [];
      if (missing.length === 0 && clock.monotonicMs() < deadlineMs) continue;
      const lack = missing.length > 0 ? `. The broker does not serve ${missing.join(", ")}` : "";
      const advice = step ? await adviceOn(step, missing) : "";
      throw new UserError(`the system did not serve a client even before any fault: ${cause}${lack}${advice}`);
    }
  }
}

/** The requests that a step needs and the broker says that it does not serve. No wait would bring those. */
async function missingFor({ env, entryPoints, settings }: RunContext, step: Step): Promise<ApiName[]> {
  const answer = await askBroker(env, entryPoints[0].address, ANSWER_TIMEOUT_MS, (broker) =>
    broker.call("ApiVersions", 0, {}),
  );
  if (answer === undefined || answer.apis.length === 0) return [];
  const needed: readonly ApiName[] =
    step === "send" && settings.idempotence ? [...NEEDS.send.apis, "InitProducerId"] : NEEDS[step].apis;
  return needed.filter((name) => !answer.apis.some(({ key }) => key === APIS[name].key));
}
