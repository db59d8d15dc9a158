import { byTopic } from "./admin-apis.js";
import { Reader } from "./bytes.js";
import { SIZE_BYTES } from "./frames.js";
import { framed, headerTags } from "./messages.js";
import {
  array,
  bool,
  type DeepPartial,
  int8,
  int16,
  int32,
  int64,
  nullableString,
  string,
  struct,
  type Type,
  type Value,
} from "./schema.js";
import type { BrokerSession } from "./session.js";

const throttleMs = int32;
const errorCode = int16;
const failure = { errorCode, errorMessage: nullableString };
const byPartition = byTopic(struct({ index: int32, ...failure }));
const quorumMembers = array(struct({ id: int32, logEndOffset: int64 }));

/** What an operator asks of Kafka, and the built-in broker does not serve. Each has one version here, a flexible one. */
const OPERATOR_APIS = {
  ElectLeaders: {
    key: 43,
    version: 2,
    request: struct({ electionType: int8, topics: byTopic(int32), timeoutMs: int32 }),
    response: struct({ throttleMs, errorCode, topics: byPartition }),
  },
  AlterPartitionReassignments: {
    key: 45,
    version: 0,
    request: struct({ timeoutMs: int32, topics: byTopic(struct({ index: int32, replicas: array(int32) })) }),
    response: struct({ throttleMs, ...failure, topics: byPartition }),
  },
  DescribeQuorum: {
    key: 55,
    version: 0,
    request: struct({ topics: byTopic(struct({ index: int32 })) }),
    response: struct({
      errorCode,
      topics: byTopic(
        struct({
          index: int32,
          errorCode,
          leaderId: int32,
          leaderEpoch: int32,
          highWatermark: int64,
          voters: quorumMembers,
          observers: quorumMembers,
        }),
      ),
    }),
  },
  UpdateFeatures: {
    key: 57,
    version: 1,
    request: struct({
      timeoutMs: int32,
      features: array(struct({ name: string, level: int16, upgradeType: int8 })),
      validateOnly: bool,
    }),
    response: struct({ throttleMs, ...failure, features: array(struct({ name: string, ...failure })) }),
  },
  UnregisterBroker: {
    key: 64,
    version: 0,
    request: struct({ brokerId: int32 }),
    response: struct({ throttleMs, ...failure }),
  },
} as const;

export type OperatorApi = keyof typeof OPERATOR_APIS;
export type OperatorRequest<Name extends OperatorApi> = DeepPartial<Value<(typeof OPERATOR_APIS)[Name]["request"]>>;
export type OperatorResponse<Name extends OperatorApi> = Value<(typeof OPERATOR_APIS)[Name]["response"]>;

export async function serves(broker: BrokerSession, name: OperatorApi): Promise<boolean> {
  return (await broker.call("ApiVersions", 0, {})).apis.some(({ key }) => key === OPERATOR_APIS[name].key);
}

export async function operate<Name extends OperatorApi>(
  broker: BrokerSession,
  name: Name,
  request: OperatorRequest<Name>,
): Promise<OperatorResponse<Name>> {
  const api: { key: number; version: number; request: Type<unknown>; response: Type<unknown> } = OPERATOR_APIS[name];
  const layout = { version: api.version, flexible: true };
  const frame = framed((writer) => {
    writer.int16(api.key);
    writer.int16(api.version);
    writer.int32(0);
    nullableString.write(writer, "weirtest", { version: 0, flexible: false });
    headerTags.write(writer, {}, layout);
    api.request.write(writer, request, layout);
  });
  const reader = new Reader(await broker.exchange(name, frame), SIZE_BYTES);
  reader.int32();
  headerTags.read(reader, layout);
  return api.response.read(reader, layout) as OperatorResponse<Name>;
}
