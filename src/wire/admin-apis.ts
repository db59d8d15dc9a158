import {
  array,
  bool,
  int8,
  int16,
  int32,
  int64,
  nullableArray,
  nullableString,
  opaque,
  orElse,
  since,
  string,
  struct,
  type Type,
} from "./schema.js";

const throttleMs = int32;
const errorCode = int16;
const failure = { errorCode, errorMessage: nullableString };
const resource = { type: int8, name: string };
const alterResponse = struct({ throttleMs, results: array(struct({ ...failure, ...resource })) });

export const byTopic = <T>(partition: Type<T>) => array(struct({ name: string, partitions: array(partition) }));
/** The lowest number says that they were not worked out. */
export const authorizedOperations = orElse(-(2 ** 31), int32);

/** The part of `APIS` with which clients manage topics, settings and groups. */
export const ADMIN_APIS = {
  DescribeGroups: {
    key: 15,
    versions: [0, 5],
    firstFlexible: 5,
    request: struct({ groupIds: array(string), includeOperations: since(3, bool) }),
    response: struct({
      throttleMs: since(1, throttleMs),
      groups: array(
        struct({
          errorCode,
          groupId: string,
          state: string,
          protocolType: string,
          protocolName: string,
          members: array(
            struct({
              memberId: string,
              instanceId: since(4, nullableString),
              clientId: string,
              clientHost: string,
              metadata: opaque,
              assignment: opaque,
            }),
          ),
          operations: since(3, authorizedOperations),
        }),
      ),
    }),
  },
  ListGroups: {
    key: 16,
    versions: [0, 5],
    firstFlexible: 3,
    request: struct({ states: since(4, array(string)), types: since(5, array(string)) }),
    response: struct({
      throttleMs: since(1, throttleMs),
      errorCode,
      groups: array(struct({ groupId: string, protocolType: string, state: since(4, string), type: since(5, string) })),
    }),
  },
  DeleteTopics: {
    key: 20,
    versions: [1, 4],
    firstFlexible: 4,
    request: struct({ names: array(string), timeoutMs: int32 }),
    response: struct({ throttleMs, topics: array(struct({ name: string, errorCode })) }),
  },
  DeleteRecords: {
    key: 21,
    versions: [0, 2],
    firstFlexible: 2,
    request: struct({ topics: byTopic(struct({ index: int32, offset: int64 })), timeoutMs: int32 }),
    response: struct({
      throttleMs,
      topics: byTopic(struct({ index: int32, logStartOffset: orElse(-1, int64), errorCode })),
    }),
  },
  DescribeConfigs: {
    key: 32,
    versions: [1, 4],
    firstFlexible: 4,
    request: struct({
      resources: array(struct({ ...resource, keys: nullableArray(string) })),
      includeSynonyms: bool,
      includeDocumentation: since(3, bool),
    }),
    response: struct({
      throttleMs,
      results: array(
        struct({
          ...failure,
          ...resource,
          configs: array(
            struct({
              name: string,
              value: nullableString,
              readOnly: bool,
              source: int8,
              isSensitive: bool,
              synonyms: array(struct({ name: string, value: nullableString, source: int8 })),
              type: since(3, int8),
              documentation: since(3, nullableString),
            }),
          ),
        }),
      ),
    }),
  },
  AlterConfigs: {
    key: 33,
    versions: [0, 2],
    firstFlexible: 2,
    request: struct({
      resources: array(struct({ ...resource, configs: array(struct({ name: string, value: nullableString })) })),
      validateOnly: bool,
    }),
    response: alterResponse,
  },
  CreatePartitions: {
    key: 37,
    versions: [0, 3],
    firstFlexible: 2,
    request: struct({
      topics: array(
        struct({ name: string, count: int32, assignments: nullableArray(struct({ brokerIds: array(int32) })) }),
      ),
      timeoutMs: int32,
      validateOnly: bool,
    }),
    response: struct({ throttleMs, topics: array(struct({ name: string, ...failure })) }),
  },
  DeleteGroups: {
    key: 42,
    versions: [0, 2],
    firstFlexible: 2,
    request: struct({ groupIds: array(string) }),
    response: struct({ throttleMs, groups: array(struct({ groupId: string, errorCode })) }),
  },
  IncrementalAlterConfigs: {
    key: 44,
    versions: [0, 1],
    firstFlexible: 1,
    request: struct({
      resources: array(
        struct({ ...resource, configs: array(struct({ name: string, operation: int8, value: nullableString })) }),
      ),
      validateOnly: bool,
    }),
    response: alterResponse,
  },
  OffsetDelete: {
    key: 47,
    versions: [0, 0],
    firstFlexible: Number.POSITIVE_INFINITY,
    request: struct({ groupId: string, topics: byTopic(int32) }),
    response: struct({ errorCode, throttleMs, topics: byTopic(struct({ index: int32, errorCode })) }),
  },
} as const;
