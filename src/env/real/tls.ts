import { isIP } from "node:net";
import type { Network, Tls } from "../env.js";
import { established, realNetwork } from "./network.js";

/** Connects with TLS, and checks each server's certificate and name. */
export function tlsNetwork(pems: Tls): Network {
  // Loaded on demand, because every built-in node would otherwise pay for it at each start.
  const loading = import("node:tls").then((tls) => ({ tls, secureContext: tls.createSecureContext(pems) }));
  return {
    ...realNetwork,
    async connect(address, timeoutMs) {
      const { tls, secureContext } = await loading;
      const servername = isIP(address.host) ? undefined : address.host;
      const socket = tls.connect({ ...address, servername, secureContext }).setNoDelay(true);
      return established(socket, "secureConnect", address, timeoutMs);
    },
  };
}
