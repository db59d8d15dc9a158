import type { Env } from "../../env/env.js";
import type { ClientOptions } from "../client.js";
import { Links } from "./link.js";

/** Connects, logs in, and says how many brokers the cluster has. */
export async function countBrokers(env: Env, options: ClientOptions): Promise<number> {
  const links = new Links(env, "survey", options);
  try {
    return await links.use("connecting", async ({ cluster }) => {
      await cluster.connect();
      return (await cluster.metadata()).brokers.length;
    });
  } finally {
    links.discard();
  }
}
