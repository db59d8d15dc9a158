import { userInfo } from "node:os";
import { UserError } from "../../env/errors.js";

export interface Target {
  readonly user: string;
  readonly host: string;
  readonly port: number;
}

/** Only paths, since it is written to the ledger. */
export interface Access {
  readonly knownHosts: string;
  readonly key?: string;
  readonly agent?: string;
}

export const SSH_PORT = 22;

/** Reads `[user@]host[:port]`, where an IPv6 address is in brackets. */
export function parseTarget(text: string): Target {
  const match = /^(?:([^\s:]+)@)?(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::(\d+))?$/i.exec(text);
  const port = Number(match?.[4] ?? SSH_PORT);
  // The text is not repeated, as it may be user:password@host.
  if (!match || port < 1 || port > 65_535) throw new UserError("each of --ssh-hosts must be [user@]host[:port]");
  return { user: match[1] ?? userInfo().username, host: (match[2] ?? match[3]).toLowerCase(), port };
}

export function formatTarget({ user, host, port }: Target): string {
  return `${user}@${host.includes(":") ? `[${host}]` : host}${port === SSH_PORT ? "" : `:${port}`}`;
}
