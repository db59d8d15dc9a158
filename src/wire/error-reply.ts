import type { Reply } from "./apis.js";
import { encodeResponse, type RequestHeader } from "./messages.js";
import { replyAs, requestAs, type Sent } from "./readable.js";

interface ByPartition {
  readonly topics?: readonly { name: string; partitions: readonly (number | { index: number })[] }[];
}

/** The reply that gives one error for all of a request, or for all that the broker's own reply speaks of. */
export function errorReply(sent: Sent, header: RequestHeader, errorCode: number, real?: Buffer): Buffer {
  const { topics } = (real ? replyAs(sent.api, sent, real) : requestAs(sent.api, sent)) as ByPartition;
  if (!topics) return encodeResponse(sent.api, header, { errorCode });
  const failed = topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map((each) => ({ index: typeof each === "number" ? each : each.index, errorCode })),
  }));
  // A fetch session goes on, whatever becomes of its partitions.
  const sessionId = real && replyAs("Fetch", sent, real)?.sessionId;
  return encodeResponse(sent.api, header, { topics: failed, sessionId } as Reply<"Fetch">);
}
