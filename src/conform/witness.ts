import type { Client, ClientOptions, Partition } from "../clients/client.js";
import { openKafkajs } from "../clients/kafkajs/index.js";
import type { Env } from "../env/env.js";

/** weirtest's own client, so that no rule takes a driver's word for what the broker holds. */
export class Witness {
  readonly client: Client;
  private readonly readers = new Map<string, Client>();
  private transactions = 0;

  constructor(
    private readonly env: Env,
    private readonly options: ClientOptions,
  ) {
    this.client = this.another({});
  }

  another(overrides: Partial<ClientOptions>): Client {
    return openKafkajs(this.env, { ...this.options, ...overrides });
  }

  async write(partition: Partition, ...values: string[]): Promise<void> {
    await this.client.send(partition, values);
  }

  /** Gives the client whose transaction holds the values, and is still open. */
  async begin(partition: Partition, ...values: string[]): Promise<Client> {
    const client = this.another({ transactionalId: `${this.options.groupId}-witness-${this.transactions++}` });
    await client.begin();
    await client.send(partition, values);
    return client;
  }

  /** Takes a transactional id over, which aborts what its last producer has open. */
  fence(transactionalId: string): Promise<void> {
    return this.another({ transactionalId }).begin();
  }

  async records(
    partition: Partition,
    isolation: ClientOptions["isolation"] = "read_committed",
  ): Promise<{ offset: number; value: string }[]> {
    const reader = this.readers.get(isolation) ?? this.another({ isolation });
    this.readers.set(isolation, reader);
    await reader.assign([partition], true);
    return (await reader.poll(0)).flatMap(({ records }) => records);
  }

  async values(partition: Partition, isolation?: ClientOptions["isolation"]): Promise<string[]> {
    return (await this.records(partition, isolation)).map(({ value }) => value);
  }

  commit(partition: Partition, offset: number): Promise<void> {
    return this.client.commitOffsets([{ ...partition, offset }]);
  }

  /** The group's offset of each partition, or null. */
  async committed(...partitions: Partition[]): Promise<(number | null)[]> {
    const found = await this.client.committedOffsets(partitions);
    return partitions.map(({ partition }) => found.find((each) => each.partition === partition)?.offset ?? null);
  }
}
