import type { Address } from "../env/env.js";
import type { Watcher } from "../env/sim/network.js";
import type { World } from "../env/sim/world.js";
import type { Fault } from "../harness/fault.js";
import type { Test } from "../harness/test.js";
import { CLIENTS } from "../hosts/hosts.js";
import { KAFKA_PORT } from "../systems/system.js";
import { API_NAMES, type ApiName } from "../wire/apis.js";
import { describeReply, describeRequest } from "../wire/describe.js";
import { FrameSplitter } from "../wire/frames.js";
import { correlationIdOf, decodeRequestHeader } from "../wire/messages.js";
import type { Treatment } from "../wire/proxy.js";
import { type Exchange, FAULT_NAMES, formatWire } from "../wire/trace.js";

const MAX_FRAME_BYTES = 128 << 20;

/** Notes each Kafka request of a simulation's clients: when it left, when a broker read it, and what came back. */
export class WireTrace {
  private readonly exchanges: Exchange[] = [];
  /** By their bytes, which are all that ties a request before the proxy to the same one behind it. */
  private readonly underWay = new Map<string, Exchange[]>();
  private nowNs = (): number => 0;

  readonly watch = (test: Test, world: World): Test => {
    const { system, hosts, faults, faultTable } = test;
    const brokers = system.nodes.filter(({ ports }) => ports.includes(KAFKA_PORT)).map(({ name }) => name);
    const isBroker = ({ host, port }: Address): boolean =>
      brokers.includes(host) && hosts.listenAddress(host, KAFKA_PORT).port === port;
    const isProxied = !system.application && faults.some(({ fault }) => faultTable[fault].needs === "wireProxy");
    this.nowNs = () => Math.round(world.scheduler.nowMs * 1e6);
    world.network.watch = (from, to) => {
      if (from !== CLIENTS) return undefined;
      if (to.host === CLIENTS) return this.watcher(true, undefined);
      return isBroker(to) ? this.watcher(!isProxied, to.host) : undefined;
    };

    if (!faultTable.wire) return test;
    const wire: Fault = {
      ...faultTable.wire,
      prepare: (context, action) => {
        context.wireProxy.observe = ({ frame }, { kind }) => this.treated(frame, kind);
        return faultTable.wire.prepare(context, action);
      },
    };
    return { ...test, faultTable: { ...faultTable, wire } };
  };

  /** The text of wire.jsonl. */
  format(): string {
    const lastNode = new Map<string, string>();
    const lines = this.exchanges.map((exchange) => {
      // A request that the proxy stopped reached no node, so it is drawn towards its client's last one.
      lastNode.set(exchange.client, exchange.node || (lastNode.get(exchange.client) ?? "proxy"));
      return { ...exchange, node: lastNode.get(exchange.client) as string };
    });
    return formatWire(lines);
  }

  private watcher(startsAtClient: boolean, broker: string | undefined): Watcher {
    const asked = new Map<number, { exchange: Exchange; version: number }>();
    const eachFrame = (wanted: boolean, take: (frame: Buffer) => void) => {
      const splitter = new FrameSplitter(MAX_FRAME_BYTES);
      return (bytes: Buffer): void => {
        if (wanted) for (const frame of splitter.push(bytes)) take(frame);
      };
    };
    return {
      sent: eachFrame(startsAtClient, (frame) => {
        const { apiKey, version, correlationId, clientId } = decodeRequestHeader(frame);
        const api = API_NAMES.get(apiKey) as ApiName;
        const request = describeRequest(api, frame);
        const exchange = {
          client: clientId ?? "",
          node: broker ?? "",
          api,
          version,
          request,
          reply: null,
          sent: this.nowNs(),
          arrived: null,
          answered: null,
        };
        this.exchanges.push(exchange);
        this.underWay.set(frame.toString("latin1"), [...this.copiesOf(frame), exchange]);
        asked.set(correlationId, { exchange, version });
      }),
      arrived: eachFrame(broker !== undefined, (frame) => {
        // Of two with the same bytes, the retry overtakes the one that is held.
        const exchange = this.copiesOf(frame).pop();
        if (exchange) Object.assign(exchange, { node: broker, arrived: this.nowNs() });
      }),
      answered: eachFrame(startsAtClient, (frame) => {
        const found = asked.get(correlationIdOf(frame));
        if (!found) return;
        found.exchange.reply = describeReply(found.exchange.api, found.version, frame);
        found.exchange.answered = this.nowNs();
      }),
    };
  }

  private treated(frame: Buffer, kind: Treatment["kind"]): void {
    const exchange = this.copiesOf(frame).at(-1);
    if (exchange) exchange.fault = FAULT_NAMES[kind];
  }

  private copiesOf(frame: Buffer): Exchange[] {
    return this.underWay.get(frame.toString("latin1")) ?? [];
  }
}
