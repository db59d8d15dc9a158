import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { ROOT, scratch } from "../../support/cli.js";
import { needTools, skipUnless } from "../../support/tools.js";
import { expectValid, forbidden, runJson } from "./runs.js";

beforeEach((context) => needTools(context, "java", "mvn", "ip", "iptables", "tc"));

const PLAIN = "--system kafka --kafka-controllers 1 --no-transactions --consume assign --rate 60".split(" ");

const stepsOf = (name) => parse(readFileSync(join(ROOT, `examples/scripts/${name}.yaml`), "utf8")).steps;

function scriptOf(steps) {
  const file = join(scratch(), "script.yaml");
  writeFileSync(file, stringify({ version: 1, steps }));
  return file;
}

test("unclean leader election loses acknowledged writes", async () => {
  const steps = stepsOf("unclean-election").map((step) =>
    step.wait?.["in-sync"] === 3
      ? { ...step, wait: { "in-sync": 2 } }
      : step.sleep
        ? { wait: { leader: "behind" } }
        : step,
  );
  const unclean = ["--kafka-brokers", "2", "--set", "unclean.leader.election.enable=true"];
  const { result } = await runJson([...PLAIN, ...unclean, "--script", scriptOf(steps)]);
  expect(forbidden(result)).toContain("missing-from-final-read");
  expect(result.evidence.steps.filter(({ happened }) => !happened)).toEqual([]);
});

test("Kafka with safe settings keeps every write on a bad network, and as the last replica standing", async (context) => {
  skipUnless(context, process.getuid() === 0, "a power cut needs root");
  const brief = stepsOf("bad-network").map((step) => (step.for ? { ...step, for: 1 } : step));
  const script = scriptOf([...brief, ...stepsOf("last-replica")]);
  const outcome = await runJson([...PLAIN, "--script", script, "--loss-percent", "20", "--link-kbit", "16"]);
  expectValid(outcome);
  const { availability } = outcome.result;
  expect(availability.find(({ fault }) => fault === "client-partition:leader").oneClientMs).toBeGreaterThan(500);
  const report = readFileSync(join(outcome.out, "report.html"), "utf8");
  for (const words of ["lose 20% of the packets", "allow only 16 kbit/s", "cut the clients off"])
    expect(report).toContain(words);
});
