import { type Client, isHang } from "../../src/clients/client.js";
import { ignore } from "../../src/env/wait.js";
import { failureText } from "../../src/harness/failures.js";
import type { Completion } from "../../src/history/event.js";
import type { HighMarks } from "../high-marks.js";
import type { Send } from "./generator.js";

export interface Input {
  /** Sends the records, and gives the first one's offset. */
  put(): Promise<number | null>;
  /** How far the sends have been acknowledged. */
  readonly committed: HighMarks;
}

/** Writes one send's inputs, in a transaction of their own if there are transactions. */
export async function write(client: Client, input: Input, send: Send, transactions: boolean): Promise<Completion> {
  const { partition, value: values } = send;
  const ended = (type: Completion["type"], error?: string): Completion => ({ type, ...send, error });

  /** A transaction whose commit was never sent cannot commit, but a call that hung may still be under way. */
  async function aborted(reason: string): Promise<Completion> {
    const hang = [reason, await client.abort().then(ignore, failureText)].find(isHang);
    return hang ? ended("info", hang) : ended("fail", reason);
  }

  let first: number | null;
  try {
    if (transactions) await client.begin();
    first = await input.put();
  } catch (error) {
    // A plain send may have been stored.
    return transactions ? aborted(failureText(error)) : ended("info", failureText(error));
  }
  if (transactions) {
    if (send["abort?"]) return aborted("aborted");
    const error = await client.commit().then(ignore, failureText);
    if (typeof error === "string") return ended("info", error);
  }
  if (first !== null) input.committed.raise(partition, first + values.length - 1);
  return ended("ok");
}
