import { type Address, type Connection, type Env, formatAddress } from "../env/env.js";
import { messageOf } from "../env/errors.js";
import { deferred, ignore, sleep, withDeadline } from "../env/wait.js";
import { rewriteAddresses } from "./advertised.js";
import { API_NAMES, type ApiName } from "./apis.js";
import { FrameSplitter } from "./frames.js";
import { correlationIdOf, decodeRequestHeader, type RequestHeader, transactionalIdOf } from "./messages.js";

export interface SeenRequest {
  readonly api: ApiName;
  readonly clientId: string;
  readonly transactionalId: string | null;
  readonly frame: Buffer;
}

/** What to do to one request. None of these reorders anything within a connection, since TCP cannot. */
export type Treatment =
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
  private readonly fronts = new Map<string, Promise<Address>>();

  constructor(readonly env: Env) {}

  /** The proxy's address for a broker's. */
  readonly front = (broker: Address): Promise<Address> => {
    const name = formatAddress(broker);
    const front =
      this.fronts.get(name) ??
      this.env.net
        .listen({ host: "127.0.0.1", port: 0 }, (client) => void this.accept(client, broker))
        .then(({ address }) => address);
    this.fronts.set(name, front);
    return front;
  };

  treatmentOf({ apiKey, clientId }: RequestHeader, frame: Buffer): Treatment | undefined {
    const api = API_NAMES.get(apiKey);
    if (!api || !this.treat) return undefined;
    const request = { api, clientId: clientId ?? "", transactionalId: transactionalIdOf(api, frame), frame };
    const treatment = this.treat(request);
    if (treatment) this.observe?.(request, treatment);
    return treatment;
  }

  private async accept(client: Connection, address: Address): Promise<void> {
    const broker = await this.env.net.connect(address, CONNECT_TIMEOUT_MS).catch(ignore);
    if (broker) new Conversation(this, client, broker);
    else client.destroy();
  }
}

class Conversation {
  private readonly unanswered = new Map<number, { header: RequestHeader; treatment?: Treatment }>();
  private readonly brokerClosed = deferred();
  private state: "open" | "holding" | "closed" = "open";

  constructor(
    private readonly proxy: WireProxy,
    private readonly client: Connection,
    private readonly broker: Connection,
  ) {
    this.inOrder(
      client,
      (frame) => this.request(frame),
      () => this.state === "open" && broker.end(),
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
    const treatment = this.proxy.treatmentOf(header, frame);
    // A produce without acks is never answered.
    if (this.unanswered.size >= MAX_UNANSWERED) this.unanswered.delete(this.unanswered.keys().next().value as number);
    this.unanswered.set(header.correlationId, { header, treatment });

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
    if (treatment?.kind === "drop-reply" || treatment?.kind === "hold") return this.close();
    if (treatment?.kind === "before-reply") await treatment.action();
    this.client.write(await rewriteAddresses(header, frame, this.proxy.front));
  }

  private close(): void {
    this.state = "closed";
    this.client.destroy();
    this.broker.destroy();
  }
}
