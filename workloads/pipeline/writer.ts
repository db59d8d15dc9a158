import type { Client } from "../../src/clients/client.js";
import { messageOf } from "../../src/env/errors.js";
import { ignore } from "../../src/env/wait.js";
import type { Completion } from "../../src/history/event.js";
import type { Send } from "./generator.js";

/** Writes one send's inputs, in a transaction of their own if there are transactions. */
export async function write(client: Client, topic: string, send: Send, transactions: boolean): Promise<Completion> {
  const values = send.value.map(([id, key, amount, time]) => JSON.stringify({ id, key, amount, time }));
  const ended = (type: Completion["type"], error?: string): Completion => ({ type, ...send, error });
  try {
    if (transactions) await client.begin();
    await client.send({ topic, partition: send.partition }, values);
  } catch (error) {
    if (transactions) await client.abort().catch(ignore);
    // A transaction whose commit was never sent cannot commit, but a plain send may have been stored.
    return ended(transactions ? "fail" : "info", messageOf(error));
  }
  if (!transactions) return ended("ok");
  if (send["abort?"]) {
    await client.abort().catch(ignore);
    return ended("fail", "aborted");
  }
  return client.commit().then(
    () => ended("ok"),
    (error) => ended("info", messageOf(error)),
  );
}
