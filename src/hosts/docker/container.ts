import { PassThrough } from "node:stream";
import type Docker from "dockerode";
import { UserError } from "../../env/errors.js";
import { ignore, waitUntil } from "../../env/wait.js";
import { type Channel, clock, type Machine } from "../remote/machine.js";
import { ask } from "./engine.js";

const EXIT_TIMEOUT_MS = 10_000;

/** A container that idles while nodes come and go in it, so that its address and its firewall outlive a kill. */
export class ContainerMachine implements Machine {
  private readonly channels = new Set<Channel>();
  private closed = false;

  constructor(
    readonly name: string,
    private readonly container: Docker.Container,
    private readonly user: string,
  ) {}

  async open(argv: readonly string[], asRoot: boolean): Promise<Channel> {
    if (this.closed) throw new UserError(`${this.name} has been removed`);
    const what = `run a command in ${this.name}`;
    const attached = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
    const exec = await ask(what, this.container.exec({ Cmd: [...argv], User: asRoot ? "0" : this.user, ...attached }));
    const socket = await ask(what, exec.start({ hijack: true, stdin: true }));
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    this.container.modem.demuxStream(socket, stdout, stderr);

    const exited = new Promise((resolve) => socket.on("error", ignore).on("end", resolve).on("close", resolve)).then(
      () => {
        for (const stream of [stdout, stderr]) stream.end();
        this.channels.delete(channel);
        return this.closed ? undefined : statusOf(exec).catch(() => undefined);
      },
    );
    const channel: Channel = { stdin: socket, stdout, stderr, exited, close: () => socket.destroy() };
    this.channels.add(channel);
    return channel;
  }

  close(): void {
    this.closed = true;
    for (const channel of this.channels) channel.close();
  }
}

/** The output can end a moment before the engine has noted the status. */
async function statusOf(exec: Docker.Exec): Promise<number | undefined> {
  let status: number | undefined;
  await waitUntil(clock, EXIT_TIMEOUT_MS, async () => {
    const { Running, ExitCode } = await ask("inspect a command", exec.inspect());
    status = Running ? undefined : (ExitCode ?? undefined);
    return status !== undefined;
  });
  return status;
}
