import { ClientBrokenError, isHang } from "../clients/client.js";
import { messageOf } from "../env/errors.js";
import type { Outcome } from "../history/event.js";

/** An error's text, for the history. A defect of our own is thrown on and ends the run, lest the system be blamed. */
export function failureText(error: unknown): string {
  if (error instanceof ClientBrokenError || error instanceof TypeError || error instanceof ReferenceError) throw error;
  return messageOf(error);
}

/** How a step ended that would be `fail` if the system had refused it. */
export function outcomeOf(error: string | undefined): Outcome {
  if (error === undefined) return "ok";
  return isHang(error) ? "info" : "fail";
}
