import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { Option } from "commander";
import type { Security } from "../../clients/client.js";
import { messageOf, UserError } from "../../env/errors.js";
import { choiceFlag } from "../flags.js";
import type { RunOptions } from "./part.js";

interface SecurityFlags {
  readonly tls?: boolean;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly sasl?: NonNullable<Security["sasl"]>["mechanism"];
  readonly saslUsername?: string;
}

/** Not a flag, since every user of a machine can read a command line. */
const PASSWORD_VARIABLE = "WEIRTEST_SASL_PASSWORD";

export function securityFlags(): Option[] {
  return [
    new Option("--tls", "connect with TLS, and check the brokers' certificates"),
    new Option("--tls-ca <file>", "the PEM certificates to trust (default: the runtime's own); implies --tls"),
    new Option("--tls-cert <file>", "the clients' PEM certificate; implies --tls"),
    new Option("--tls-key <file>", "its key, in unencrypted PKCS #8"),
    choiceFlag("--sasl <mechanism>", `log in, with the password in ${PASSWORD_VARIABLE}`, [
      "PLAIN",
      "SCRAM-SHA-256",
      "SCRAM-SHA-512",
    ]),
    new Option("--sasl-username <name>", "who logs in"),
  ];
}

export function securityOf(options: RunOptions): Security {
  const flags = options as SecurityFlags;
  const security = { tls: tlsOf(flags), sasl: saslOf(flags) };
  if ((security.tls || security.sasl) && options.bootstrap === undefined) {
    throw new UserError("TLS and SASL are for a cluster that is already up; give --bootstrap");
  }
  return security;
}

function tlsOf({ tls, tlsCa, tlsCert, tlsKey }: SecurityFlags): Security["tls"] {
  if (!tls && [tlsCa, tlsCert, tlsKey].every((file) => file === undefined)) return undefined;
  if ((tlsCert === undefined) !== (tlsKey === undefined)) throw new UserError("give --tls-cert and --tls-key together");
  const pems = { ca: readPem(tlsCa), cert: readPem(tlsCert), key: readPem(tlsKey) };
  try {
    createSecureContext(pems);
  } catch (error) {
    throw new UserError(`cannot use --tls-cert and --tls-key: ${messageOf(error)}`);
  }
  return pems;
}

function readPem(file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  try {
    const text = readFileSync(file, "utf8");
    if (!text.includes("-----BEGIN ")) throw new Error("it is not in PEM format");
    return text;
  } catch (error) {
    throw new UserError(`cannot read ${file}: ${messageOf(error)}`);
  }
}

function saslOf({ sasl: mechanism, saslUsername: username }: SecurityFlags): Security["sasl"] {
  if (mechanism === undefined && username === undefined) return undefined;
  const password = process.env[PASSWORD_VARIABLE];
  if (mechanism && username && password) return { mechanism, username, password };
  throw new UserError(`logging in needs --sasl, --sasl-username and the password in ${PASSWORD_VARIABLE}`);
}
