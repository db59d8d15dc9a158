// NATS JetStream under the queue workload. docs/plugins.md says what to install. Then:
//   weirtest run --plugin examples/plugins/nats/index.mjs --system nats --nats-version 2.10.22 --nemesis kill
import { jetstreamClient } from "./client.mjs";
import { natsSystem } from "./system.mjs";

/** @type {import("weirtest").Plugin} */
export default { systems: [natsSystem], clients: [jetstreamClient] };
