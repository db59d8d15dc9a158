import type { Partition, PartitionOffset } from "../client.js";
import { byTopic, type Link } from "./link.js";

const TIMESTAMP = { earliest: -2, latest: -1 };

type Answers = readonly { topic: string; partitions: readonly { partition: number; offset: string }[] }[];

function flatten(answers: Answers): PartitionOffset[] {
  return answers.flatMap(({ topic, partitions }) =>
    partitions.map(({ partition, offset }) => ({ topic, partition, offset: Number(offset) })),
  );
}

export async function listOffsets(
  link: Link,
  wanted: readonly Partition[],
  which: keyof typeof TIMESTAMP,
  isolationLevel: number,
): Promise<PartitionOffset[]> {
  if (wanted.length === 0) return [];
  const asks = wanted.map(({ topic, partition }) => ({ topic, partition, timestamp: TIMESTAMP[which] }));
  const answers = await link.askLeaders(asks, (leader, topics) => leader.listOffsets({ isolationLevel, topics }));
  return flatten((await Promise.all(answers)).flatMap(({ responses }) => responses));
}

export async function committedOffsets(
  link: Link,
  groupId: string,
  wanted: readonly Partition[],
): Promise<PartitionOffset[]> {
  if (wanted.length === 0) return [];
  const coordinator = await (await link.ready()).findGroupCoordinator({ groupId });
  const { responses } = await coordinator.offsetFetch({ groupId, topics: byTopic(wanted) as never });
  return flatten(responses).filter(({ offset }) => offset >= 0);
}
