import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { converse, TRANSCRIPT } from "../../conversation/conversation.js";
import { scratch, weirtest } from "../../support/cli.js";
import { needTools } from "../../support/tools.js";
import { PASSWORD, startSingleNode, USERNAME } from "./single-node.js";

let starting;
let kafka;

beforeEach(async (context) => {
  needTools(context, "java", "javac", "mvn", "openssl");
  starting ??= startSingleNode();
  kafka = await starting;
});
afterAll(() => kafka?.stop());

async function run(port, flags, password = PASSWORD) {
  const out = scratch();
  const { host, port: number } = kafka.address(port);
  const args = ["run", "--bootstrap", `${host}:${number}`, "--out", out, "--json", ...flags];
  const outcome = await weirtest(args, { env: { ...process.env, WEIRTEST_SASL_PASSWORD: password } });
  return { ...outcome, out, result: outcome.stdout && JSON.parse(outcome.stdout) };
}

const login = (mechanism) => ["--tls-ca", kafka.cert, "--sasl", mechanism, "--sasl-username", USERNAME];
/** Patient, so that a run without faults gets work done on a starved machine. */
const BRIEF = "--time-limit 2 --concurrency 2 --consume assign --request-timeout 10 --transaction-timeout 30".split(
  " ",
);

/** So short a run may have no verdict, but its recovery check sends a record in a transaction and reads it back. */
function expectCleanRun({ result, stderr, out }) {
  expect([true, "unknown"], stderr).toContain(result.valid);
  expect(readFileSync(join(out, "history.jsonl"), "utf8")).toMatch(/"type":"ok".*"f":"recover"/);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map((file) => readFileSync(join(file.parentPath ?? file.path, file.name), "utf8")).join("");
  expect(stored).not.toContain(PASSWORD);
  expect(stored).not.toContain("PRIVATE KEY");
}

test("Kafka gives the recorded answers to the scripted conversation", async () => {
  await expect(await converse(kafka.env, kafka.address("kafka"))).toMatchFileSnapshot(TRANSCRIPT);
});

test.for([
  ["kafkajs", "PLAIN"],
  ["kafkajs", "SCRAM-SHA-256"],
  ["java", "PLAIN"],
  ["java", "SCRAM-SHA-512"],
])("%s logs in with %s over TLS, and no secret is stored", async ([client, mechanism]) => {
  expectCleanRun(await run("sasl", ["--client", client, ...login(mechanism), ...BRIEF]));
});

test.for(["kafkajs", "java"])("%s shows a certificate of its own", async (client) => {
  const tls = ["--tls-ca", kafka.cert, "--tls-cert", kafka.cert, "--tls-key", kafka.key];
  expectCleanRun(await run("mutual", ["--client", client, ...tls, ...BRIEF]));
});

test("a wrong password or an untrusted certificate is an error, and no verdict", async () => {
  const refused = await run("sasl", login("SCRAM-SHA-512"), "wrong");
  expect(refused).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/cannot use the broker at .*authentication/i),
  });
  const untrusted = await run("mutual", ["--tls"]);
  expect(untrusted).toMatchObject({ code: 3, stderr: expect.stringMatching(/self.signed certificate/) });
});
