import type { Address, Env } from "./env.js";
import { ignore, withDeadline } from "./wait.js";

/** What a built-in node says of itself to anyone who connects to its status port. */
export interface Status {
  readonly ready: boolean;
  readonly wallMs: number;
}

const TIMEOUT_MS = 500;

export async function serveStatus(env: Env, address: Address, isReady: () => boolean): Promise<void> {
  await env.net.listen(address, (connection) => {
    const status: Status = { ready: isReady(), wallMs: env.clock.wallMs() };
    connection.handle({ data: ignore, close: ignore });
    connection.write(Buffer.from(JSON.stringify(status)));
    connection.end();
  });
}

/** Undefined when the node does not answer. */
export async function readStatus(env: Env, address: Address): Promise<Status | undefined> {
  const connection = await env.net.connect(address, TIMEOUT_MS).catch(ignore);
  if (!connection) return undefined;
  const answer = new Promise<string>((resolve) => {
    let text = "";
    connection.handle({
      data(bytes) {
        text += bytes.toString();
      },
      close: () => resolve(text),
    });
  });
  try {
    return JSON.parse(await withDeadline(env.clock, TIMEOUT_MS, "status", answer));
  } catch {
    return undefined;
  } finally {
    connection.destroy();
  }
}
