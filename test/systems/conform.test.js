import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { conformWith } from "../conform/support.js";
import { weirtest } from "../support/cli.js";
import { needTools } from "../support/tools.js";

const TOOLS = { kafkajs: [], java: ["java", "mvn"], "franz-go": ["go"], librdkafka: ["python3"] };

test.for(Object.keys(TOOLS))("%s keeps every rule", async (name, context) => {
  needTools(context, ...TOOLS[name]);
  const { code, stdout, stderr } = await weirtest(["conform", "--client", name, "--json"]);
  expect(stdout, stderr).not.toBe("");
  const { rules } = JSON.parse(stdout);
  expect({ code, others: rules.filter(({ outcome }) => outcome !== "kept") }).toEqual({ code: 0, others: [] });
  expect(rules.length).toBeGreaterThan(90);
});

const callsIn = ({ stdout }, wanted) => [
  ...new Set(JSON.parse(stdout).rules.flatMap(({ call, outcome }) => (outcome === wanted ? call : []))),
];

test("a call that many scripts use is the only one blamed, and features that are not claimed are not tried", async () => {
  const outcome = await conformWith("assign-always-rewinds", ["--json", "--only", "assign,seek,unread,sendRecords"]);
  expect([outcome.code, callsIn(outcome, "broken"), callsIn(outcome, "skipped")]).toEqual([
    1,
    ["assign"],
    ["sendRecords"],
  ]);
  const frozen = JSON.parse(readFileSync(new URL("../conform/frozen/conform-1.json", import.meta.url), "utf8"));
  expect(JSON.parse(outcome.stdout)).toMatchObject({
    ...frozen,
    client: expect.any(String),
    rules: expect.arrayContaining(frozen.rules),
  });
});

test.for([
  "unread-exits",
  "poll-gives-text",
  "poll-reads-uncommitted",
  "createTopic-makes-one-partition",
  "committedOffsets-hides-errors",
  "sendOffsets-is-one-short",
])("the driver %s fails by that call's name", async (flaw) => {
  const [call] = flaw.split("-");
  const outcome = await conformWith(flaw, ["--json", "--only", call]);
  expect([outcome.code, callsIn(outcome, "broken")]).toEqual([1, [call]]);
});
