import { ADMIN_APIS, authorizedOperations, byTopic } from "./admin-apis.js";
import {
  array,
  bool,
  type DeepPartial,
  int8,
  int16,
  int32,
  int64,
  nullableArray,
  nullableBytes,
  nullableString,
  opaque,
  orElse,
  since,
  string,
  struct,
  type Type,
  tagged,
  until,
  type Value,
} from "./schema.js";

export interface Api {
  readonly key: number;
  readonly versions: readonly [first: number, last: number];
  readonly firstFlexible: number;
  readonly request: Type<unknown>;
  readonly response: Type<unknown>;
}

const none32 = orElse(-1, int32);
const none64 = orElse(-1, int64);
const noEpoch = orElse(-1, int16);
const throttleMs = int32;
const errorCode = int16;

const partitionErrors = byTopic(struct({ index: int32, errorCode }));
const producer = { producerId: int64, epoch: int16 };
const member = { groupId: string, generationId: int32, memberId: string };
export const brokerList = array(struct({ nodeId: int32, host: string, port: int32, rack: since(1, nullableString) }));

/** The requests and responses that the built-in broker serves, field by field in wire order. */
export const APIS = {
  Produce: {
    key: 0,
    versions: [3, 12],
    firstFlexible: 9,
    request: struct({
      transactionalId: nullableString,
      acks: int16,
      timeoutMs: int32,
      topics: byTopic(struct({ index: int32, records: nullableBytes })),
    }),
    response: struct({
      topics: byTopic(
        struct({
          index: int32,
          errorCode,
          baseOffset: none64,
          logAppendTimeMs: none64,
          logStartOffset: since(5, int64),
          recordErrors: since(8, array(struct({ batchIndex: int32, message: nullableString }))),
          errorMessage: since(8, nullableString),
          currentLeader: since(10, tagged(0, struct({ leaderId: int32, leaderEpoch: int32 }))),
        }),
      ),
      throttleMs,
      nodeEndpoints: since(10, tagged(0, brokerList)),
    }),
  },
  Fetch: {
    key: 1,
    versions: [4, 11],
    firstFlexible: 12,
    request: struct({
      replicaId: none32,
      maxWaitMs: int32,
      minBytes: int32,
      maxBytes: int32,
      isolationLevel: int8,
      sessionId: since(7, int32),
      sessionEpoch: since(7, none32),
      topics: byTopic(
        struct({
          index: int32,
          leaderEpoch: since(9, none32),
          offset: int64,
          logStartOffset: since(5, none64),
          maxBytes: int32,
        }),
      ),
      forgottenTopics: since(7, byTopic(int32)),
      rackId: since(11, string),
    }),
    response: struct({
      throttleMs,
      errorCode: since(7, errorCode),
      sessionId: since(7, int32),
      topics: byTopic(
        struct({
          index: int32,
          errorCode,
          highWatermark: none64,
          lastStableOffset: none64,
          logStartOffset: since(5, int64),
          aborted: nullableArray(struct({ producerId: int64, firstOffset: int64 })),
          preferredReplica: since(11, none32),
          records: orElse(Buffer.alloc(0), nullableBytes),
        }),
      ),
    }),
  },
  ListOffsets: {
    key: 2,
    versions: [1, 5],
    firstFlexible: 6,
    request: struct({
      replicaId: none32,
      isolationLevel: since(2, int8),
      topics: byTopic(struct({ index: int32, leaderEpoch: since(4, none32), timestamp: int64 })),
    }),
    response: struct({
      throttleMs: since(2, throttleMs),
      topics: byTopic(
        struct({ index: int32, errorCode, timestamp: none64, offset: none64, leaderEpoch: since(4, none32) }),
      ),
    }),
  },
  Metadata: {
    key: 3,
    versions: [0, 8],
    firstFlexible: 9,
    request: struct({
      topics: nullableArray(struct({ name: string })),
      allowAutoTopicCreation: since(4, bool),
      includeClusterOperations: since(8, bool),
      includeTopicOperations: since(8, bool),
    }),
    response: struct({
      throttleMs: since(3, throttleMs),
      brokers: brokerList,
      clusterId: since(2, nullableString),
      controllerId: since(1, int32),
      topics: array(
        struct({
          errorCode,
          name: string,
          isInternal: since(1, bool),
          partitions: array(
            struct({
              errorCode,
              index: int32,
              leaderId: int32,
              leaderEpoch: since(7, none32),
              replicas: array(int32),
              inSyncReplicas: array(int32),
              offlineReplicas: since(5, array(int32)),
            }),
          ),
          operations: since(8, authorizedOperations),
        }),
      ),
      operations: since(8, authorizedOperations),
    }),
  },
  OffsetCommit: {
    key: 8,
    versions: [2, 7],
    firstFlexible: 8,
    request: struct({
      ...member,
      instanceId: since(7, nullableString),
      retentionMs: until(4, none64),
      topics: byTopic(struct({ index: int32, offset: int64, leaderEpoch: since(6, none32), metadata: nullableString })),
    }),
    response: struct({ throttleMs: since(3, throttleMs), topics: partitionErrors }),
  },
  OffsetFetch: {
    key: 9,
    versions: [1, 7],
    firstFlexible: 6,
    request: struct({
      groupId: string,
      topics: nullableArray(struct({ name: string, partitions: array(int32) })),
      requireStable: since(7, bool),
    }),
    response: struct({
      throttleMs: since(3, throttleMs),
      topics: byTopic(
        struct({
          index: int32,
          offset: none64,
          leaderEpoch: since(5, none32),
          metadata: orElse("", nullableString),
          errorCode,
        }),
      ),
      errorCode: since(2, errorCode),
    }),
  },
  FindCoordinator: {
    key: 10,
    versions: [0, 2],
    firstFlexible: 3,
    request: struct({ key: string, keyType: since(1, int8) }),
    response: struct({
      throttleMs: since(1, throttleMs),
      errorCode,
      errorMessage: since(1, nullableString),
      nodeId: none32,
      host: string,
      port: none32,
    }),
  },
  JoinGroup: {
    key: 11,
    versions: [0, 5],
    firstFlexible: 6,
    request: struct({
      groupId: string,
      sessionTimeoutMs: int32,
      rebalanceTimeoutMs: since(1, none32),
      memberId: string,
      instanceId: since(5, nullableString),
      protocolType: string,
      protocols: array(struct({ name: string, metadata: opaque })),
    }),
    response: struct({
      throttleMs: since(2, throttleMs),
      errorCode,
      generationId: none32,
      protocolName: string,
      leaderId: string,
      memberId: string,
      members: array(struct({ memberId: string, instanceId: since(5, nullableString), metadata: opaque })),
    }),
  },
  Heartbeat: {
    key: 12,
    versions: [0, 3],
    firstFlexible: 4,
    request: struct({ ...member, instanceId: since(3, nullableString) }),
    response: struct({ throttleMs: since(1, throttleMs), errorCode }),
  },
  LeaveGroup: {
    key: 13,
    versions: [0, 3],
    firstFlexible: 4,
    request: struct({
      groupId: string,
      memberId: until(2, string),
      members: since(3, array(struct({ memberId: string, instanceId: nullableString }))),
    }),
    response: struct({
      throttleMs: since(1, throttleMs),
      errorCode,
      members: since(3, array(struct({ memberId: string, instanceId: nullableString, errorCode }))),
    }),
  },
  SyncGroup: {
    key: 14,
    versions: [0, 3],
    firstFlexible: 4,
    request: struct({
      ...member,
      instanceId: since(3, nullableString),
      assignments: array(struct({ memberId: string, assignment: opaque })),
    }),
    response: struct({ throttleMs: since(1, throttleMs), errorCode, assignment: opaque }),
  },
  ApiVersions: {
    key: 18,
    versions: [0, 4],
    firstFlexible: 3,
    request: struct({ softwareName: since(3, string), softwareVersion: since(3, string) }),
    response: struct({
      errorCode,
      apis: array(struct({ key: int16, firstVersion: int16, lastVersion: int16 })),
      throttleMs: since(1, throttleMs),
      supportedFeatures: tagged(0, array(struct({ name: string, minLevel: int16, maxLevel: int16 }))),
      featuresEpoch: tagged(1, int64),
      finalizedFeatures: tagged(2, array(struct({ name: string, maxLevel: int16, minLevel: int16 }))),
    }),
  },
  CreateTopics: {
    key: 19,
    versions: [2, 4],
    firstFlexible: 5,
    request: struct({
      topics: array(
        struct({
          name: string,
          partitionCount: int32,
          replicationFactor: int16,
          assignments: array(struct({ index: int32, brokerIds: array(int32) })),
          configs: array(struct({ name: string, value: nullableString })),
        }),
      ),
      timeoutMs: int32,
      validateOnly: bool,
    }),
    response: struct({ throttleMs, topics: array(struct({ name: string, errorCode, errorMessage: nullableString })) }),
  },
  InitProducerId: {
    key: 22,
    versions: [0, 4],
    firstFlexible: 2,
    request: struct({
      transactionalId: nullableString,
      timeoutMs: int32,
      producerId: since(3, none64),
      epoch: since(3, noEpoch),
    }),
    response: struct({ throttleMs, errorCode, producerId: none64, epoch: noEpoch }),
  },
  AddPartitionsToTxn: {
    key: 24,
    versions: [0, 1],
    firstFlexible: 3,
    request: struct({ transactionalId: string, ...producer, topics: byTopic(int32) }),
    response: struct({ throttleMs, topics: partitionErrors }),
  },
  AddOffsetsToTxn: {
    key: 25,
    versions: [0, 1],
    firstFlexible: 3,
    request: struct({ transactionalId: string, ...producer, groupId: string }),
    response: struct({ throttleMs, errorCode }),
  },
  EndTxn: {
    key: 26,
    versions: [0, 5],
    firstFlexible: 3,
    request: struct({ transactionalId: string, ...producer, commit: bool }),
    response: struct({ throttleMs, errorCode, producerId: since(5, none64), epoch: since(5, noEpoch) }),
  },
  TxnOffsetCommit: {
    key: 28,
    versions: [0, 5],
    firstFlexible: 3,
    request: struct({
      transactionalId: string,
      groupId: string,
      ...producer,
      generationId: since(3, none32),
      memberId: since(3, string),
      instanceId: since(3, nullableString),
      topics: byTopic(struct({ index: int32, offset: int64, leaderEpoch: since(2, none32), metadata: nullableString })),
    }),
    response: struct({ throttleMs, topics: partitionErrors }),
  },
  ...ADMIN_APIS,
} as const satisfies Record<string, Api>;

export type ApiName = keyof typeof APIS;
export type Request<Name extends ApiName> = Value<(typeof APIS)[Name]["request"]>;
export type Response<Name extends ApiName> = Value<(typeof APIS)[Name]["response"]>;
export type Reply<Name extends ApiName> = DeepPartial<Response<Name>>;

export const API_NAMES = new Map<number, ApiName>(
  Object.entries(APIS).map(([name, api]) => [api.key, name as ApiName]),
);

/** The first version of each request that means transaction protocol V2 (KIP-890). */
export const TRANSACTION_V2 = { Produce: 12, EndTxn: 5, TxnOffsetCommit: 5 } as const;

export const READ_COMMITTED = 1;
