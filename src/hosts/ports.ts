import type { Listener } from "../env/env.js";
import { messageOf, UserError } from "../env/errors.js";
import { realNetwork } from "../env/real/network.js";

export const LOOPBACK = "127.0.0.1";

// Below the ports that systems give to outgoing connections, one of which could take a killed node's port.
const FIRST_PORT = 20_000;
const BLOCK_SIZE = 100;
const BLOCKS = 120;

export interface PortBlock {
  readonly first: number;
  release(): void;
}

function occupy(port: number): Promise<Listener> {
  return realNetwork.listen({ host: LOOPBACK, port }, (connection) => connection.destroy());
}

async function checkFree(first: number, count: number): Promise<void> {
  for (let port = first; port < first + count; port++) {
    const listener = await occupy(port).catch((error) => {
      const cause = error.code === "EADDRINUSE" ? "is already in use" : `cannot be used (${messageOf(error)})`;
      throw new UserError(`port ${port} on ${LOOPBACK} ${cause}; choose another --base-port, or leave it out`);
    });
    listener.close();
  }
}

/** Finds free ports in a row. A guard on the block's first port keeps other runs off it while a node is down. */
export async function reservePorts(count: number, basePort?: number): Promise<PortBlock> {
  if (basePort !== undefined) {
    await checkFree(basePort, count);
    return { first: basePort, release() {} };
  }
  if (count >= BLOCK_SIZE)
    throw new UserError(`the nodes need ${count} ports; for more than ${BLOCK_SIZE - 1}, give --base-port`);
  for (let tried = 0; tried < BLOCKS; tried++) {
    const port = FIRST_PORT + ((process.pid + tried) % BLOCKS) * BLOCK_SIZE;
    let guard: Listener | undefined;
    try {
      guard = await occupy(port);
      await checkFree(port + 1, count);
      return { first: port + 1, release: guard.close };
    } catch {
      guard?.close();
    }
  }
  throw new UserError(`no ${count} ports in a row are free on ${LOOPBACK} from ${FIRST_PORT} up; give --base-port`);
}
