import { fileURLToPath } from "node:url";

const NODE = fileURLToPath(new URL("../../dist/src/systems/builtin-node.js", import.meta.url));

const address = (name) => `{ "host": "{{${name}.host}}", "port": {{${name}.port}} }`;
const peer = (role) => `{{#each ${role}}}${address("peer.rpc")}{{/each}}`;

function role(name, port, fields = "") {
  const config = `{ "role": "${name}", "listen": ${address(`listen.${port}`)}, "status": ${address("listen.status")} ${fields} }`;
  return { ports: [port, "status"], command: [process.execPath, NODE, "broker", config], ready: { tcp: port } };
}

const AGENT = `, "nodeId": {{id}}, "advertised": ${address("client.kafka")}, "transactionVersion": 2,
  "coordinator": ${peer("coordinator")}, "store": ${peer("store")}`;

/** The built-in broker as anyone's own system would be declared. Its store tells a test its process id. */
export default ({ pidFile }) => {
  const store = role("store", "rpc");
  store.command.unshift("sh", "-c", 'echo $$ > "$0"; exec "$@"', pidFile);
  return {
    version: 1,
    settings: { pidFile },
    roles: {
      agent: { ...role("agent", "kafka", AGENT), ready: "kafka" },
      store,
      coordinator: role("coordinator", "rpc"),
    },
  };
};
