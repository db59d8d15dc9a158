import { APIS, type Api, type ApiName, type Reply, type Request, type Response } from "./apis.js";
import { MalformedError, Reader, Writer } from "./bytes.js";
import { SIZE_BYTES } from "./frames.js";
import { type DeepPartial, type Layout, nullableString, struct } from "./schema.js";

/** Whole frames of the Kafka protocol: the size, a header and a body. */

export interface RequestHeader {
  readonly apiKey: number;
  readonly version: number;
  readonly correlationId: number;
  readonly clientId: string | null;
}

// The client id keeps the classic layout even in a flexible header.
const CLASSIC: Layout = { version: 0, flexible: false };
export const headerTags = struct({});

export function layoutOf(name: ApiName, version: number): Layout {
  return { version, flexible: version >= APIS[name].firstFlexible };
}

export function knowsVersion(name: ApiName, version: number, last: number = APIS[name].versions[1]): boolean {
  return version >= APIS[name].versions[0] && version <= last;
}

function readHeader(reader: Reader): RequestHeader {
  return {
    apiKey: reader.int16(),
    version: reader.int16(),
    correlationId: reader.int32(),
    clientId: nullableString.read(reader, CLASSIC),
  };
}

export function decodeRequestHeader(frame: Buffer): RequestHeader {
  return readHeader(new Reader(frame, SIZE_BYTES));
}

export function decodeRequest<Name extends ApiName>(name: Name, frame: Buffer, lastVersion?: number): Request<Name> {
  const reader = new Reader(frame, SIZE_BYTES);
  const { version } = readHeader(reader);
  if (!knowsVersion(name, version, lastVersion))
    throw new MalformedError(`version ${version} of ${name} is not served`);
  const layout = layoutOf(name, version);
  headerTags.read(reader, layout);
  return APIS[name].request.read(reader, layout) as Request<Name>;
}

const START_WITH_TRANSACTIONAL_ID = new Set<ApiName>([
  "Produce",
  "InitProducerId",
  "AddPartitionsToTxn",
  "AddOffsetsToTxn",
  "EndTxn",
  "TxnOffsetCommit",
]);

/** Reads only the request's first field, so it also works on versions that the table does not have. */
export function transactionalIdOf(name: ApiName, frame: Buffer): string | null {
  return readTransactionalId(name, new Reader(frame, SIZE_BYTES));
}

/** Every request is answered, but for a Produce with no acks. */
export function expectsReply(name: ApiName, frame: Buffer): boolean {
  if (name !== "Produce") return true;
  const reader = new Reader(frame, SIZE_BYTES);
  readTransactionalId(name, reader);
  return reader.int16() !== 0;
}

function readTransactionalId(name: ApiName, reader: Reader): string | null {
  const { version } = readHeader(reader);
  if (!START_WITH_TRANSACTIONAL_ID.has(name) || version < APIS[name].versions[0]) return null;
  const layout = layoutOf(name, version);
  headerTags.read(reader, layout);
  return nullableString.read(reader, layout);
}

export function encodeRequest<Name extends ApiName>(
  name: Name,
  { version, correlationId, clientId }: Omit<RequestHeader, "apiKey">,
  request: DeepPartial<Request<Name>>,
): Buffer {
  const api: Api = APIS[name];
  const layout = layoutOf(name, version);
  return framed((writer) => {
    writer.int16(api.key);
    writer.int16(version);
    writer.int32(correlationId);
    nullableString.write(writer, clientId, CLASSIC);
    headerTags.write(writer, {}, layout);
    api.request.write(writer, request, layout);
  });
}

export function correlationIdOf(responseFrame: Buffer): number {
  return new Reader(responseFrame, SIZE_BYTES).int32();
}

/** A client reads ApiVersions before it knows what the broker speaks, so that header never has tags. */
function responseHeaderLayout(name: ApiName, version: number): Layout {
  return name === "ApiVersions" ? CLASSIC : layoutOf(name, version);
}

export function decodeResponse<Name extends ApiName>(name: Name, version: number, frame: Buffer): Response<Name> {
  const reader = new Reader(frame, SIZE_BYTES);
  reader.int32();
  headerTags.read(reader, responseHeaderLayout(name, version));
  return APIS[name].response.read(reader, layoutOf(name, version)) as Response<Name>;
}

export function encodeResponse<Name extends ApiName>(
  name: Name,
  { version, correlationId }: Pick<RequestHeader, "version" | "correlationId">,
  reply: Reply<Name> | Response<Name>,
): Buffer {
  const api: Api = APIS[name];
  return framed((writer) => {
    writer.int32(correlationId);
    headerTags.write(writer, {}, responseHeaderLayout(name, version));
    api.response.write(writer, reply, layoutOf(name, version));
  });
}

export function framed(write: (writer: Writer) => void): Buffer {
  const writer = new Writer();
  writer.int32(0);
  write(writer);
  const frame = writer.finish();
  frame.writeInt32BE(frame.length - SIZE_BYTES, 0);
  return frame;
}
