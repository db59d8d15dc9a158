import { type Client, isHang } from "../../src/clients/client.js";
import type { Worker } from "../../src/harness/workload.js";

/**
 * An operation with an unknown outcome ends its process, and as a rule its client. An application would go on with
 * the same producer, so here the worker's next process inherits the client, with nothing assigned.
 */
export class KeptClients {
  private readonly bySlot = new Map<number, Client>();

  worker(slot: number, open: () => Client, workerOn: (client: Client) => Worker): Worker {
    const client = this.bySlot.get(slot) ?? open();
    this.bySlot.delete(slot);
    const worker = workerOn(client);
    let isHandedOn = false;
    return {
      async invoke(operation) {
        const completion = await worker.invoke(operation);
        isHandedOn = completion.type === "info" && operation.f !== "crash" && !isHang(completion.error);
        return completion;
      },
      close: async () => {
        if (isHandedOn && (await released(client))) this.bySlot.set(slot, client);
        else await worker.close();
      },
    };
  }
}

async function released(client: Client): Promise<boolean> {
  try {
    await client.assign([], false);
  } catch {
    return false;
  }
  client.takeRebalances();
  return true;
}
