import { createHash, createHmac } from "node:crypto";
import { SSH_PORT, type Target } from "./target.js";

/** What an OpenSSH known_hosts file says of one host. Certificate authorities are not supported. */
export class KnownKeys {
  private readonly trusted: { type: string; key: string }[] = [];
  private readonly revoked: string[] = [];
  /** Whether the keys were noted for this very port, so that another key is a changed one. */
  private readonly isExact: boolean;

  /** As in OpenSSH, an entry with no port counts for any port that has no entry of its own. */
  constructor(text: string, { host, port }: Pick<Target, "host" | "port">) {
    this.take(text, port === SSH_PORT ? host : `[${host}]:${port}`);
    this.isExact = this.trusted.length > 0;
    if (!this.isExact && port !== SSH_PORT) this.take(text, host);
  }

  private take(text: string, name: string): void {
    for (const line of text.split("\n")) {
      const fields = line.trim().split(/\s+/);
      const marker = fields[0].startsWith("@") ? fields.shift() : undefined;
      const [hosts, type, key] = fields;
      if (key === undefined || hosts.startsWith("#") || !matches(hosts, name)) continue;
      if (marker === "@revoked") this.revoked.push(key);
      else if (marker === undefined) this.trusted.push({ type, key });
    }
  }

  /** A server has several keys, and must be asked for one that we know. */
  algorithms(): string[] {
    return this.trusted.flatMap(({ type }) => (type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type]));
  }

  /** Why that key is not to be trusted, if it is not. It completes "its host key ...". */
  objection(key: Buffer): string | undefined {
    const text = key.toString("base64");
    const print = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
    if (this.revoked.includes(text)) return `${print} is revoked`;
    if (this.trusted.some((known) => known.key === text)) return undefined;
    return `${print} ${this.isExact ? "differs from the one" : "is not"}`;
  }
}

function matches(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt, hash] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const fitting = hosts.split(",").filter((pattern) => {
    const literal = pattern.replace(/^!/, "").replace(/[^\w*?]/g, "\\$&");
    return new RegExp(`^${literal.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i").test(name);
  });
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}
