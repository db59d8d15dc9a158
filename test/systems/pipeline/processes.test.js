import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch, weirtest } from "../../support/cli.js";
import { needTools } from "../../support/tools.js";
import { startSingleNode } from "../kafka/single-node.js";

async function run(flags, ...more) {
  const args = ["run", "--workload", "pipeline", "--rate", "20", "--seed", "1", "--json", "--out", scratch()];
  const { code, stdout, stderr } = await weirtest([...args, ...flags.split(" "), ...more], {
    cwd: join(ROOT, "examples"),
  });
  return { code, stderr, result: stdout && JSON.parse(stdout) };
}

const example = (name) =>
  run(
    "--job pass-through --no-transactions --time-limit 8 --nemesis kill:pipeline,pause:pipeline",
    "--pipeline",
    `node pipeline/${name}.mjs`,
  );

test("the careless example repeats outputs, and the correct one does not", async () => {
  const [careless, correct] = await Promise.all([example("careless"), example("correct")]);
  expect(careless.code, careless.stderr).toBe(1);
  expect(careless.result.anomalies["duplicate-output"].count).toBeGreaterThan(0);
  expect(correct.code, correct.stderr).toBe(0);
  expect(correct.result.pipeline.guarantee).toBe("exactly-once");
});

test("a command that cannot start is an error, with what it said", async () => {
  const { code, stderr } = await run("--nemesis none", "--pipeline", "echo no such class >&2; exit 9");
  expect(code).toBe(3);
  expect(stderr).toMatch(/pipeline\d did not start \(status 9\)[\s\S]*no such class/);
});

test("the engine is exactly-once on Apache Kafka", async (context) => {
  needTools(context, "java", "javac", "mvn", "openssl");
  const kafka = await startSingleNode();
  context.onTestFinished(() => kafka.stop());
  const { host, port } = kafka.address("kafka");
  const patient = "--request-timeout 10 --transaction-timeout 30 --concurrency 2";
  const { result, stderr } = await run(
    `--bootstrap ${host}:${port} --time-limit 10 --fault-interval 2 --nemesis kill,pause,rescale ${patient}`,
  );
  expect(result, stderr).toMatchObject({ valid: true, pipeline: { guarantee: "exactly-once" } });
});
