import type { Address, Connection, Env } from "../env/env.js";
import { type Deferred, deferred, withDeadline } from "../env/wait.js";
import type { ApiName, Request, Response } from "./apis.js";
import { FrameSplitter } from "./frames.js";
import { decodeResponse, encodeRequest } from "./messages.js";
import type { DeepPartial } from "./schema.js";

const MAX_RESPONSE_BYTES = 64 << 20;
const CLIENT_ID = "weirtest";

/** One connection to one broker, for single questions: no retries, no metadata and no choice of versions. */
export class BrokerSession {
  private readonly waiting: Deferred<Buffer>[] = [];
  private sent = 0;
  private closed = false;

  private constructor(
    private readonly env: Env,
    private readonly connection: Connection,
    private readonly timeoutMs: number,
  ) {
    const splitter = new FrameSplitter(MAX_RESPONSE_BYTES);
    connection.handle({
      data: (bytes) => {
        try {
          for (const frame of splitter.push(bytes)) this.waiting.shift()?.resolve(frame);
        } catch {
          connection.destroy();
        }
      },
      close: () => {
        this.closed = true;
        for (const reply of this.waiting.splice(0)) reply.reject(new Error("the broker closed the connection"));
      },
    });
  }

  static async open(env: Env, address: Address, timeoutMs: number): Promise<BrokerSession> {
    return new BrokerSession(env, await env.net.connect(address, timeoutMs), timeoutMs);
  }

  async call<Name extends ApiName>(
    name: Name,
    version: number,
    request: DeepPartial<Request<Name>>,
  ): Promise<Response<Name>> {
    const frame = encodeRequest(name, { version, correlationId: this.sent++, clientId: CLIENT_ID }, request);
    return decodeResponse(name, version, await this.exchange(name, frame));
  }

  /** Sends a whole frame, and gives the whole frame of its reply. */
  async exchange(what: string, frame: Buffer): Promise<Buffer> {
    if (this.closed) throw new Error("the broker closed the connection");
    const reply = deferred<Buffer>();
    this.waiting.push(reply);
    this.connection.write(frame);
    return withDeadline(this.env.clock, this.timeoutMs, what, reply.promise);
  }

  close(): void {
    this.connection.destroy();
  }
}

/** Gives undefined if the broker cannot be reached, or does not answer in time. */
export async function askBroker<T>(
  env: Env,
  address: Address,
  timeoutMs: number,
  ask: (session: BrokerSession) => Promise<T>,
): Promise<T | undefined> {
  let session: BrokerSession | undefined;
  try {
    session = await BrokerSession.open(env, address, timeoutMs);
    return await ask(session);
  } catch {
    return undefined;
  } finally {
    session?.close();
  }
}
