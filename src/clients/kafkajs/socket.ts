import { EventEmitter } from "node:events";
import type { Address, Connection, Network } from "../../env/env.js";
import { FrameSplitter } from "../../wire/frames.js";

const MAX_RESPONSE_BYTES = 128 << 20;

/** As much of a `net.Socket` as kafkajs uses, on an `Env`'s network. */
export class EnvSocket extends EventEmitter {
  private connection: Connection | undefined;
  private ended = false;

  constructor(net: Network, address: Address, timeoutMs: number, onConnect: () => void) {
    super();
    net.connect(address, timeoutMs).then(
      (connection) => {
        if (this.ended) return connection.destroy();
        this.adopt(connection);
        onConnect();
      },
      (error) => this.report(error),
    );
  }

  write(bytes: Buffer): void {
    this.connection?.write(bytes);
  }

  end(): void {
    this.ended = true;
    this.connection?.end();
  }

  unref(): void {}

  private adopt(connection: Connection): void {
    // kafkajs keeps half a response across a reconnection and would misread the next, so it gets only whole ones.
    const splitter = new FrameSplitter(MAX_RESPONSE_BYTES);
    this.connection = connection;
    connection.handle({
      data: (bytes) => {
        try {
          for (const frame of splitter.push(bytes)) if (!this.ended) this.emit("data", frame);
        } catch (error) {
          this.report(error);
        }
      },
      close: (error) => this.report(error),
    });
  }

  /** Once kafkajs has let go of a socket, it would take news of it for news of its successor. */
  private report(error: unknown): void {
    if (!this.ended) this.emit(error ? "error" : "end", error);
  }
}
