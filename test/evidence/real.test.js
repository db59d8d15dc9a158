import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { realEnv } from "../../dist/src/env/real/index.js";
import { Cluster } from "../../dist/src/harness/cluster.js";
import { LocalHosts } from "../../dist/src/hosts/local.js";
import { builtinSystem } from "../../dist/src/systems/builtin.js";
import { APIS } from "../../dist/src/wire/apis.js";
import { FrameSplitter } from "../../dist/src/wire/frames.js";
import { decodeRequestHeader, decodeResponse, encodeResponse } from "../../dist/src/wire/messages.js";
import { BIN, ROOT, scratch, start, weirtest } from "../support/cli.js";

const PIPELINE = ["run", "--workload", "pipeline", "--job", "pass-through", "--no-transactions", "--rate", "10"];

/** The built-in broker, behind a proxy that leaves some requests out of those that it says it serves. */
async function brokerWithout(names) {
  const folder = scratch();
  const system = builtinSystem({ agents: 2, transactionVersion: 2 });
  const cluster = new Cluster(realEnv({ folder }), system, new LocalHosts(folder), { onExit() {}, onFailure() {} });
  onTestFinished(() => cluster.stop());
  await cluster.start({ partitions: false, clockSkew: false });
  const server = createServer((client) => {
    const broker = connect(cluster.entryPoints()[0].address);
    const [requests, replies, asked] = [new FrameSplitter(1 << 20), new FrameSplitter(1 << 20), []];
    for (const side of [client, broker])
      side.on("error", () => {}).on("close", () => [client.destroy(), broker.destroy()]);
    client.on("data", (bytes) => asked.push(...requests.push(bytes).map(decodeRequestHeader))).pipe(broker);
    broker.on("data", (bytes) => {
      for (const frame of replies.push(bytes)) {
        const header = asked.shift();
        const reply = header.apiKey === APIS.ApiVersions.key && decodeResponse("ApiVersions", header.version, frame);
        const apis = reply.apis?.filter(({ key }) => !names.some((name) => APIS[name].key === key));
        client.write(reply ? encodeResponse("ApiVersions", header, { ...reply, apis }) : frame);
      }
    });
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

test.each([
  [["EndTxn"], [], /could not send in a transaction .* does not serve EndTxn. .* give --no-transactions\n/],
  [["InitProducerId"], [], /does not serve InitProducerId. .* give --no-transactions --no-idempotence\n/],
  [["JoinGroup"], [], /could not poll in a group .* does not serve JoinGroup. .* give --consume assign\n/],
  [["CreateTopics"], [], /could not create a topic .* does not serve CreateTopics\n/],
  [["EndTxn"], ["--workload", "abort"], /does not serve EndTxn\n/],
])("a warm-up without %j names the step, and advises only what helps (%j)", async (names, flags, message) => {
  const { code, stderr } = await weirtest([
    "run",
    "--bootstrap",
    await brokerWithout(names),
    ...flags,
    "--out",
    scratch(),
  ]);
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringMatching(message) });
});

test.each([
  [
    "keeps ending",
    "echo no such table; sleep 1.5; exit 1",
    [],
    /pipeline1 ended \d times before any fault, and never worked/,
  ],
  [
    "stays silent",
    "echo no such table; sleep 600",
    ["--recovery-timeout", "1"],
    /pipeline1 never worked: .* no output came/,
  ],
])("a program that %s is an error with its log, before any fault", async (_, program, flags, message) => {
  const args = [...PIPELINE, "--pipeline", program, "--parallelism", "1", "--nemesis", "kill", ...flags];
  const { code, stderr } = await weirtest([...args, "--out", scratch()]);
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringMatching(message) });
  expect(stderr).toMatch(/Its log ends:\n +no such table/);
  expect(stderr).not.toContain("  running");
});

test("the faults wait for a slow program's first output", async () => {
  const program = ["--pipeline", "sleep 5; exec node examples/pipeline/correct.mjs", "--parallelism", "1"];
  const out = scratch();
  const args = [...PIPELINE, ...program, "--nemesis", "pause:pipeline", "--time-limit", "2", "--out", out, "--json"];
  const { valid, evidence } = JSON.parse((await weirtest(args, { cwd: ROOT })).stdout);
  expect([valid, evidence.faults]).toMatchObject([true, [{ name: "pause:pipeline", hit: ["pipeline1"] }]]);
});

test("a harness that is suspended for longer than its patience blames nobody", async () => {
  const args = [
    ...PIPELINE,
    "--nemesis",
    "none",
    "--time-limit",
    "1",
    "--recovery-timeout",
    "4",
    "--transaction-timeout",
    "1",
  ];
  const { child, output, done } = start(process.execPath, [BIN, ...args, "--out", scratch(), "--json"]);
  await vi.waitFor(() => expect(output.stderr).toContain("checking recovery"), { timeout: 60_000, interval: 1 });
  child.kill("SIGSTOP");
  // The length of the suspension is the input of this test.
  await sleep(6000);
  child.kill("SIGCONT");
  const { stdout, stderr } = await done;
  expect([JSON.parse(stdout).valid, stderr]).toEqual([true, expect.stringContaining("weirtest was suspended for")]);
});
