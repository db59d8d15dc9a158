import { type Client, ClientHungError, type Features, type Partition } from "../clients/client.js";
import { waitUntil } from "../env/wait.js";
import { failureText } from "./failures.js";
import type { RunContext } from "./workload.js";

const POLL_WAIT_MS = 200;
const READ_BACK_MS = 2000;

export type Step =
  | "create a topic"
  | "send"
  | "send in a transaction"
  | "poll"
  | "poll in a group"
  | "commit an offset"
  | "commit an offset in a transaction";

export class StepError extends Error {
  constructor(
    readonly step: Step,
    cause: unknown,
  ) {
    super(`it could not ${step} (${failureText(cause)})`);
  }
}

export interface Exercise {
  readonly features: Features;
  /** Of one topic, which is made if need be. */
  readonly partitions: readonly Partition[];
  /** Sent to each partition. It must differ from all that they hold. */
  readonly value: string;
}

/** Uses once each feature that a workload uses, and sees that it had its effect. Rejects with the step that did not. */
export async function exercise(
  run: RunContext,
  client: Client,
  { features, partitions, value }: Exercise,
): Promise<void> {
  const { transactions, groups, offsetCommits } = features;
  const { clock } = run.env;
  const [first] = partitions;

  async function atomically(work: () => Promise<unknown>): Promise<void> {
    if (transactions) await client.begin();
    await work();
    if (transactions) await client.commit();
  }

  await step("create a topic", () => client.createTopic(first.topic, partitions.length));
  await step(transactions ? "send in a transaction" : "send", () =>
    atomically(async () => {
      for (const partition of partitions) await client.send(partition, [value]);
    }),
  );

  let offset = 0;
  await step(groups ? "poll in a group" : "poll", async () => {
    await (groups ? client.subscribe([first.topic]) : client.assign(partitions, true));
    async function cameBack(): Promise<boolean> {
      const fetched = (await client.poll(POLL_WAIT_MS)).filter(({ partition }) => partition === first.partition);
      const record = fetched.flatMap(({ records }) => records).find((each) => each.value === value);
      if (record) offset = record.offset + 1;
      return record !== undefined;
    }
    // A group first waits for the sessions of its dead members to run out.
    const timeoutMs = READ_BACK_MS + (groups ? 2 * run.settings.sessionTimeoutMs : 0);
    if (!(await waitUntil(clock, timeoutMs, cameBack))) throw new Error("a record that was sent did not come back");
  });

  if (!offsetCommits) return;
  await step(transactions ? "commit an offset in a transaction" : "commit an offset", async () => {
    const offer = [{ ...first, offset }];
    await atomically(() => (transactions ? client.sendOffsets(offer) : client.commitOffsets(offer)));
    const cameBack = async (): Promise<boolean> => (await client.committedOffsets([first]))[0]?.offset === offset;
    if (!(await waitUntil(clock, READ_BACK_MS, cameBack))) throw new Error("the offset did not come back");
  });
}

async function step(name: Step, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    throw error instanceof ClientHungError ? error : new StepError(name, error);
  }
}
