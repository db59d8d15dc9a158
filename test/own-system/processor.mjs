// A stream processor's system file: the exactly-once example, and a node that serves the control port.
import { fileURLToPath } from "node:url";

const COPIER = fileURLToPath(new URL("../../examples/pipeline/correct.mjs", import.meta.url));
const CONTROL = `
let parallelism = 2;
let unreported = [{ id: 7, kind: "unaligned", completed: true, ageMs: 5, durationMs: 4, bytes: 99 }];
require("http").createServer(async (request, response) => {
  let body = "";
  for await (const chunk of request) body += chunk;
  if (body) parallelism = JSON.parse(body).parallelism;
  const answer = request.url === "/checkpoints" ? unreported.splice(0) : { parallelism, savepoint: "savepoint-x" };
  response.end(JSON.stringify(answer));
}).listen(process.argv[1], "127.0.0.1");`;

export default {
  version: 1,
  pipeline: { broker: "builtin", jobs: ["pass-through"], guarantees: ["exactly-once"], control: "control" },
  roles: {
    master: {
      ports: ["control"],
      command: [process.execPath, "-e", CONTROL, "{{listen.control.port}}"],
      ready: { http: "control" },
    },
    copier: {
      command: [process.execPath, COPIER],
      env: {
        WEIRTEST_BROKERS: "{{pipeline.brokers}}",
        WEIRTEST_INPUT: "{{pipeline.input}}",
        WEIRTEST_OUTPUT: "{{pipeline.output}}",
        WEIRTEST_INSTANCE: "0",
        WEIRTEST_INSTANCES: "1",
      },
    },
  },
};
