import type { Env } from "../../env/env.js";
import { API_NAMES, type ApiName, type Reply, type Request } from "../../wire/apis.js";
import { MalformedError } from "../../wire/bytes.js";
import { CODE } from "../../wire/error-codes.js";
import { decodeRequest, decodeRequestHeader, encodeResponse, knowsVersion } from "../../wire/messages.js";
import type { AgentConfig } from "../config.js";
import { allPartitions, type ForwardedApi, REFUSALS } from "../refusals.js";
import { Chunks } from "./chunks.js";
import { serveClient } from "./connection.js";
import { Discovery } from "./discovery.js";
import { Fetcher } from "./fetch.js";
import { Lease, whenUnavailable } from "./lease.js";
import { produce } from "./produce.js";

/** A join or a sync waits for the other members. A dead coordinator is noticed sooner, by the lease's renewal. */
const REBALANCE_WAIT_MS = 10 * 60_000;

type Handlers = {
  [Name in ApiName]: (
    request: Request<Name>,
    version: number,
  ) => Reply<Name> | undefined | Promise<Reply<Name> | undefined>;
};

/** Speaks the Kafka protocol and holds no durable state. Returns the test of whether it is ready. */
export async function startAgent(env: Env, config: AgentConfig): Promise<() => boolean> {
  const lease = new Lease(env, config);
  const chunks = new Chunks(env, config.store, lease.life);
  const fetcher = new Fetcher(lease, chunks);
  const discovery = new Discovery(env.random, lease, config.transactionVersion);

  /** `awayCode` is what the client hears when the coordinator is away: always a code that it retries. */
  function forward<Name extends ForwardedApi>(
    api: Name,
    awayCode: number = CODE.COORDINATOR_NOT_AVAILABLE,
    waitMs = 0,
  ) {
    return (request: Request<Name>, version: number) =>
      lease
        .call("kafka", { api, version, request }, waitMs)
        .catch(whenUnavailable(() => REFUSALS[api](request as never, awayCode))) as Promise<Reply<Name>>;
  }

  const handlers: Handlers = {
    ApiVersions: () => discovery.apiVersions(),
    Metadata: (request) => discovery.metadata(request),
    FindCoordinator: () => discovery.contact(),
    async Produce(request, version) {
      const reply = await produce(lease, chunks, request, version);
      return request.acks === 0 ? undefined : reply;
    },
    Fetch: (request) =>
      fetcher.fetch(request).catch(whenUnavailable(() => allPartitions(request, CODE.NOT_LEADER_OR_FOLLOWER))),
    ListOffsets: forward("ListOffsets", CODE.NOT_LEADER_OR_FOLLOWER),
    CreateTopics: forward("CreateTopics", CODE.REQUEST_TIMED_OUT),
    JoinGroup: forward("JoinGroup", CODE.COORDINATOR_NOT_AVAILABLE, REBALANCE_WAIT_MS),
    SyncGroup: forward("SyncGroup", CODE.COORDINATOR_NOT_AVAILABLE, REBALANCE_WAIT_MS),
    Heartbeat: forward("Heartbeat"),
    LeaveGroup: forward("LeaveGroup"),
    OffsetCommit: forward("OffsetCommit"),
    OffsetFetch: forward("OffsetFetch"),
    InitProducerId: forward("InitProducerId"),
    AddPartitionsToTxn: forward("AddPartitionsToTxn"),
    AddOffsetsToTxn: forward("AddOffsetsToTxn"),
    TxnOffsetCommit: forward("TxnOffsetCommit"),
    EndTxn: forward("EndTxn"),
  };

  async function answer(frame: Buffer): Promise<Buffer | undefined> {
    const header = decodeRequestHeader(frame);
    const api = API_NAMES.get(header.apiKey);
    if (!api) throw new MalformedError(`API ${header.apiKey} is not served`);
    if (api === "ApiVersions" && !knowsVersion(api, header.version)) {
      const reply = { ...discovery.apiVersions(), errorCode: CODE.UNSUPPORTED_VERSION };
      return encodeResponse(api, { ...header, version: 0 }, reply);
    }
    const reply = await handlers[api](decodeRequest(api, frame) as never, header.version);
    return reply && encodeResponse(api, header, reply);
  }

  await env.net.listen(config.listen, (connection) => serveClient(env, connection, answer));
  return () => lease.isHeld;
}
