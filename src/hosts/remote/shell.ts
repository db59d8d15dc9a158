import { randomUUID } from "node:crypto";
import { quote } from "../../env/shell.js";
import { type Deferred, deferred, ignore } from "../../env/wait.js";
import { type Channel, ConnectionLost, failure, type Machine, persist, type Script } from "./machine.js";

interface Answer {
  readonly status: number;
  readonly output: string;
}

/**
 * Runs scripts in order in one shell that stays open. A new channel costs Docker a tenth of a second, which is
 * too slow to strobe a clock, and arguments that come through standard input never show in `ps`.
 */
export class Shell {
  private session: Promise<Session> | undefined;

  constructor(private readonly machine: Machine) {}

  /** Returns what the script printed. */
  async run(script: Script, args: readonly string[]): Promise<string> {
    const code = `set -- ${args.map(quote).join(" ")}\n${script.code}`;
    const { status, output } = await persist(this.machine, script, async () => (await this.connect()).ask(code));
    if (status !== 0) throw failure(this.machine, script, output);
    return output.trim();
  }

  private connect(): Promise<Session> {
    const forget = (): void => {
      this.session = undefined;
    };
    this.session ??= this.machine.open(["sh"], false).then(
      (channel) => new Session(channel, forget),
      (error) => {
        forget();
        throw error;
      },
    );
    return this.session;
  }
}

class Session {
  private readonly marker = randomUUID();
  private readonly waiting: Deferred<Answer>[] = [];
  private received = "";
  private ended = false;

  constructor(
    private readonly channel: Channel,
    onEnd: () => void,
  ) {
    channel.stderr.resume();
    channel.stdout.setEncoding("utf8").on("data", (text: string) => this.receive(text));
    void channel.exited.then(() => {
      this.ended = true;
      onEnd();
      for (const call of this.waiting.splice(0)) call.reject(new ConnectionLost("the connection broke"));
    });
    // Takes up whatever a login script has printed.
    this.ask(":").catch(ignore);
  }

  ask(code: string): Promise<Answer> {
    if (this.ended) return Promise.reject(new ConnectionLost("the connection broke"));
    const answer = deferred<Answer>();
    this.waiting.push(answer);
    this.channel.stdin.write(`(${code}\n) </dev/null 2>&1; echo "${this.marker} $?"\n`);
    return answer.promise;
  }

  private receive(text: string): void {
    const parts = (this.received + text).split(new RegExp(`${this.marker} (\\d+)\n`));
    this.received = parts.pop() as string;
    for (let i = 0; i < parts.length; i += 2)
      this.waiting.shift()?.resolve({ output: parts[i], status: +parts[i + 1] });
  }
}
