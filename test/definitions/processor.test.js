import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadSystemFile } from "../../dist/src/systems/file/load.js";
import { parseDefinition } from "../../dist/src/systems/file/schema.js";
import { processorOfFile } from "../../dist/src/systems/file/system.js";
import { withFlinkRelease } from "../../dist/src/systems/flink.js";
import { ROOT, scratch } from "../support/cli.js";

const SITE = {
  listenAddress: (node, port) => ({ host: `${node}.${port}`, port: 1 }),
  address: (from, node, port) => ({ host: `${from}>${node}.${port}`, port: 2 }),
  dataFolder: (node) => `/data/${node}`,
  sharedFolder: () => "/shared",
};
const BROKER = {
  nodes: [{ name: "broker", role: "broker", ports: ["kafka", "peer"] }],
  startTimeoutMs: 1000,
  recoveryMs: 1000,
};
const TASK = { job: "keyed", input: "in", output: "out", partitions: 4, parallelism: 2, guarantee: "exactly-once" };

async function define(data, context = {}) {
  const whole = { source: "test.yaml", baseFolder: ROOT, set: {}, hasSharedFolder: true, say() {}, ...context };
  return processorOfFile({ definition: parseDefinition(data, "test.yaml"), context: whole }, BROKER, TASK);
}

test("a processor's file of version 1 puts its nodes beside the broker's, and tells them their task", async () => {
  const data = await loadSystemFile(join(ROOT, "test/definitions/frozen/processor-v1.yaml"), {});
  expect(parseDefinition(data, "frozen").pipeline).toEqual({
    broker: "builtin",
    jobs: ["pass-through", "keyed"],
    guarantees: ["at-least-once", "exactly-once"],
    control: "control",
  });
  const system = await define(data, { set: { extra: "1" } });
  expect(system.nodes.map(({ name }) => name)).toEqual(["broker", "master", "worker1", "worker2"]);
  expect(system).toMatchObject({ startTimeoutMs: 200_000, recoveryMs: 8000 });
  const [, master, , worker] = system.nodes;
  expect(system.program(master, SITE).argv).toEqual(["master", "master.control:1", "/shared", "2", "exactly-once"]);
  expect(system.program(worker, SITE).files["job.yaml"]).toBe(
    "job: keyed from in to out in 4\nbrokers: worker2>broker.peer:2\nmemory: 1g\nextra: 1\n",
  );
});

const withRole = (fields, pipeline = {}) => ({ version: 1, pipeline, roles: { app: { command: "x", ...fields } } });

test.for([
  [withRole({ ports: ["kafka"] }), "roles.app.ports: only a broker has a port named kafka"],
  [withRole({}, { control: "admin" }), "pipeline.control: exactly one node must have a port named admin"],
  [withRole({ count: 2, ports: ["admin"] }, { control: "admin" }), "exactly one node"],
  [withRole({ command: "x {{pipeline.topic}}" }), "{{pipeline.topic}} has no value; this pipeline has job, input"],
  [{ version: 1, pipeline: {}, roles: { broker: { command: "x" } } }, "roles.broker: the broker has that name"],
  [withRole({ command: "x {{shared}}" }), "{{shared}} needs local or netns hosts", { hasSharedFolder: false }],
])("a mistake in a processor's file is named: %#", async ([data, message, context]) => {
  await expect(define(data, context)).rejects.toThrow(message);
});

describe("--flink-home", () => {
  const shipped = () => loadSystemFile(join(ROOT, "drivers/flink/system.yaml"), {});
  function releaseOf(jar) {
    const home = scratch();
    mkdirSync(join(home, "lib"));
    writeFileSync(join(home, "lib", jar), "");
    return home;
  }

  test("takes Flink from the release, and only the connector that fits it from Maven", async () => {
    const home = releaseOf("flink-dist-2.1.3.jar");
    const { settings, roles } = parseDefinition(withFlinkRelease(await shipped(), home), "flink");
    expect(settings).toMatchObject({ "versions.flink": "2.1.3", "versions.connector": "5.0.0-2.1" });
    for (const { jars } of Object.values(roles)) {
      expect(jars.local).toBe(join(home, "lib"));
      expect(jars.maven.map((artifact) => artifact.split(":")[1])).toEqual(["flink-connector-kafka", "gson"]);
    }
  });

  test.for([
    ["other.jar", "is no Flink release"],
    ["flink-dist-1.20.1.jar", "the jobs need Flink 2"],
  ])("refuses a folder with %s", async ([jar, message]) => {
    const definition = await shipped();
    expect(() => withFlinkRelease(definition, releaseOf(jar))).toThrow(message);
  });
});
