import { type Address, type Connection, type Env, formatAddress, type Network } from "../env/env.js";
import { messageOf } from "../env/errors.js";
import { deferred, ignore, sleep, withDeadline } from "../env/wait.js";
import { type Redirect, rewriteAddresses } from "./advertised.js";
import { API_NAMES, type ApiName } from "./apis.js";
import { FrameSplitter } from "./frames.js";
import {
  correlationIdOf,
  decodeRequestHeader,
  expectsReply,
  type RequestHeader,
  transactionalIdOf,
} from "./messages.js";

export interface SeenRequest {
  readonly api: ApiName;
  /** The node that sent it, unless one of the harness's own clients did. */
  readonly node?: string;
  readonly clientId: string;
  readonly transactionalId: string | null;
  readonly expectsReply: boolean;
  readonly frame: Buffer;
}

/** Whose connections come to a front. */
export interface Caller {
  readonly node?: string;
  /** The network as the caller has it. */
  readonly net: Network;
  /** Where the caller would reach the broker that advertises this address. */
  reach(advertised: Address): Address;
}

/** What to do to one request. None of these reorders anything within a connection, since TCP cannot. */
export type Treatment = Way & {
  /** Called once it has been done to the request, which for a reply that never comes is never. */
  done?(): void;
};

type Way =
  /** Closes both sides. The broker never sees the request. */
  | { readonly kind: "reset" }
  /** Lets the broker answer, and then closes both sides. */
  | { readonly kind: "drop-reply" }
  | { readonly kind: "delay"; readonly delayMs: number }
  /** Closes the client's side only. `release` sends the request on, and resolves when the broker has dealt with it. */
  | { readonly kind: "hold"; held(release: () => Promise<void>): void }
  /** Keeps the reply from the client until the action is done. */
  | { readonly kind: "before-reply"; action(): Promise<void> };

const MAX_FRAME_BYTES = 128 << 20;
const MAX_UNANSWERED = 1024;
const CONNECT_TIMEOUT_MS = 1000;
const RELEASE_TIMEOUT_MS = 1000;

/** Stands between clients and brokers, and understands the Kafka protocol well enough to pick out one request. */
export class WireProxy {
  /** While it is unset, everything passes. */
  treat: ((request: SeenRequest) => Treatment | undefined) | undefined;
  /** Hears of each request that is given a treatment. */
  observe: ((request: SeenRequest, treatment: Treatment) => void) | undefined;
  /** The APIs that the callers have used so far. */
  readonly seen = new Set<ApiName>();

  constructor(readonly env: Env) {}

  /** Gives the address that stands in for a broker's. Each caller has its own, which is how a sender is known. */
  frontsFor(caller: Caller): Redirect {
    const fronts = new Map<string, Promise<Address>>();
    const accept = async (client: Connection, address: Address): Promise<void> => {
      const broker = await caller.net.connect(address, CONNECT_TIMEOUT_MS).catch(ignore);
      if (broker) new Conversation(this, caller.node, frontOf, client, broker);
      else client.destroy();
    };
    function frontOf(advertised: Address): Promise<Address> {
      const broker = caller.reach(advertised);
      const name = formatAddress(broker);
      const front =
        fronts.get(name) ??
        caller.net
          .listen({ host: "127.0.0.1", port: 0 }, (client) => void accept(client, broker))
          .then(({ address }) => address);
      fronts.set(name, front);
      return front;
    }
    return frontOf;
  }

  treatmentOf(node: string | undefined, { apiKey, clientId }: RequestHeader, frame: Buffer): Treatment | undefined {
    const api = API_NAMES.get(apiKey);
    if (api) this.seen.add(api);
    if (!api || !this.treat) return undefined;
    const request = {
      api,
      node,
      clientId: clientId ?? "",
      transactionalId: transactionalIdOf(api, frame),
      expectsReply: expectsReply(api, frame),
      frame,
    };
    const treatment = this.treat(request);
    if (treatment) this.observe?.(request, treatment);
    return treatment;
  }
}

class Conversation {
  private readonly unanswered = new Map<number, { header: RequestHeader; treatment?: Treatment }>();
  private readonly brokerClosed = deferred();
  private state: "open" | "holding" | "closed" = "open";
  private hasClientLeft = false;

  constructor(
    private readonly proxy: WireProxy,
    private readonly node: string | undefined,
    private readonly frontOf: Redirect,
    private readonly client: Connection,
    private readonly broker: Connection,
  ) {
    this.inOrder(
      client,
      (frame) => this.request(frame),
      () => {
        this.hasClientLeft = true;
        if (this.state === "open") broker.end();
      },
    );
    this.inOrder(
      broker,
      (frame) => this.reply(frame),
      () => {
        client.end();
        this.brokerClosed.resolve();
      },
    );
  }

  private inOrder(source: Connection, take: (frame: Buffer) => Promise<void>, closed: () => void): void {
    const splitter = new FrameSplitter(MAX_FRAME_BYTES);
    let queue = Promise.resolve();
    const enqueue = (step: () => void | Promise<void>): void => {
      queue = queue.then(step).catch((error) => {
        this.proxy.env.log(`the wire proxy closed a connection that it could not read: ${messageOf(error)}`);
        this.close();
      });
    };
    source.handle({
      data: (bytes) =>
        enqueue(async () => {
          for (const frame of splitter.push(bytes)) await take(frame);
        }),
      close: () => enqueue(closed),
    });
  }

  private async request(frame: Buffer): Promise<void> {
    if (this.state !== "open") return;
    const header = decodeRequestHeader(frame);
    const treatment = this.proxy.treatmentOf(this.node, header, frame);
    // A produce without acks is never answered.
    if (this.unanswered.size >= MAX_UNANSWERED) this.unanswered.delete(this.unanswered.keys().next().value as number);
    this.unanswered.set(header.correlationId, { header, treatment });

    if (treatment && treatment.kind !== "drop-reply") treatment.done?.();
    if (treatment?.kind === "reset") return this.close();
    if (treatment?.kind === "delay") await sleep(this.proxy.env.clock, treatment.delayMs);
    if (treatment?.kind !== "hold") return void this.broker.write(frame);
    this.state = "holding";
    this.client.destroy();
    treatment.held(async () => {
      this.broker.write(frame);
      await withDeadline(this.proxy.env.clock, RELEASE_TIMEOUT_MS, "release", this.brokerClosed.promise).catch(ignore);
      this.close();
    });
  }

  private async reply(frame: Buffer): Promise<void> {
    const correlationId = correlationIdOf(frame);
    const asked = this.unanswered.get(correlationId);
    if (!asked) throw new Error(`the broker answered request ${correlationId}, which was not made`);
    this.unanswered.delete(correlationId);
    const { header, treatment } = asked;
    if (treatment?.kind === "drop-reply" && !this.hasClientLeft) treatment.done?.();
    if (treatment?.kind === "drop-reply" || treatment?.kind === "hold") return this.close();
    if (treatment?.kind === "before-reply") await treatment.action();
    this.client.write(await rewriteAddresses(header, frame, this.frontOf));
  }

  private close(): void {
    this.state = "closed";
    this.client.destroy();
    this.broker.destroy();
  }
}
