// Makes hosts from the flags' values and obeys calls from its parent, which may be in another network.

import { connect } from "node:net";
import { HOSTS_PARTS } from "../../dist/src/hosts/parts.js";
import { valuesOf } from "../../dist/src/parts/option.js";

const [options, outDir] = JSON.parse(process.argv[2]);
const tell = (event) => process.connected && process.send({ event });
const part = HOSTS_PARTS.find(({ name }) => name === options.hosts);
const hosts = part.create(valuesOf(part.options, options), { outDir, say: (message) => tell({ said: message }) });

const own = {
  setUp: (request) =>
    hosts.setUp({
      ...request,
      onExit: (node, status) => tell({ exited: node, status }),
      onFailure: (error) => tell({ failed: error.message }),
    }),

  disks: (name, ...args) => hosts.disks[name](...args),

  /** Sends a line as a client would, and returns the answer, or null. */
  exchange: (address, line) =>
    new Promise((resolve) => {
      let answer = "";
      const socket = connect(address).setTimeout(2000, () => socket.destroy());
      socket.on("data", (bytes) => {
        answer += bytes;
      });
      socket.on("error", () => {}).on("close", () => resolve(answer || null));
      socket.write(line);
    }),
};

process.on("message", async ({ id, name, args }) => {
  try {
    process.send({ id, result: await (own[name] ? own[name](...args) : hosts[name](...args)) });
  } catch (error) {
    process.send({ id, error: `${error.name}: ${error.message}` });
  }
});
process.send({ event: { ready: true } });
