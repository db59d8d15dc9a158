import type { Client, ClientChannel } from "ssh2";
import { messageOf, UserError } from "../../env/errors.js";
import { quote } from "../../env/shell.js";
import { ignore } from "../../env/wait.js";
import { type Channel, ConnectionLost, type Machine } from "../remote/machine.js";
import { logIn } from "./login.js";
import { type Access, formatTarget, type Target } from "./target.js";

/** Becomes root, unless it is already. `-n` fails where sudo would ask for a password. */
const AS_ROOT = ["sh", "-c", '[ "$(id -u)" = 0 ] || set -- sudo -n -- "$@"; exec "$@"', "weirtest"];

/** One connection, which is made again when it is next needed after a break. */
export class SshMachine implements Machine {
  readonly name: string;
  private client: Promise<Client> | undefined;
  private hasConnected = false;
  private closed = false;

  constructor(
    private readonly target: Target,
    private readonly access: Access,
  ) {
    this.name = formatTarget(target);
  }

  async open(argv: readonly string[], asRoot: boolean): Promise<Channel> {
    if (this.closed) throw new UserError(`the connection to ${this.name} has been closed`);
    this.client ??= this.connect();
    const client = await this.client;
    const command = `exec ${[...(asRoot ? AS_ROOT : []), ...argv].map(quote).join(" ")}`;
    return new Promise<Channel>((resolve, reject) => {
      client.exec(command, (error, stream) => (error ? reject(error) : resolve(channelOf(stream))));
    }).catch((error) => {
      throw new ConnectionLost(messageOf(error));
    });
  }

  close(): void {
    this.closed = true;
    this.client?.then((client) => client.end().destroy(), ignore);
  }

  private async connect(): Promise<Client> {
    try {
      const client = await logIn(this.target, this.access);
      this.hasConnected = true;
      return client.on("close", () => {
        this.client = undefined;
      });
    } catch (error) {
      this.client = undefined;
      // A machine that has never answered is more likely a typing error than a hiccup.
      throw error instanceof ConnectionLost && !this.hasConnected ? new UserError(error.message) : error;
    }
  }
}

function channelOf(stream: ClientChannel): Channel {
  let status: number | undefined;
  stream.on("error", ignore).on("exit", (code: number | null) => {
    status = code ?? 255;
  });
  const exited = new Promise<number | undefined>((resolve) => stream.on("close", () => resolve(status)));
  return { stdin: stream, stdout: stream, stderr: stream.stderr, exited, close: () => stream.close() };
}
