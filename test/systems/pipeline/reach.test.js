import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch, weirtest } from "../../support/cli.js";
import { needTools } from "../../support/tools.js";

const FLAGS = "run --workload pipeline --job pass-through --no-transactions --rate 20 --seed 1 --json";

async function run(example, flags) {
  const out = scratch();
  const args = [...`${FLAGS} ${flags}`.split(" "), "--pipeline", `node ${example}.mjs`, "--out", out];
  const { code, stdout, stderr } = await weirtest(args, { cwd: join(ROOT, "examples/pipeline") });
  expect(code, stderr).not.toBe(3);
  const events = readFileSync(join(out, "history.jsonl"), "utf8").trimEnd().split("\n").map(JSON.parse);
  return { result: JSON.parse(stdout), events, done: (f) => events.find((each) => each.f === f && each.type === "ok") };
}

test.for(["local", "netns"])(
  "on %s hosts a dropped reply exposes retries without idempotence",
  async (hosts, context) => {
    if (hosts === "netns") needTools(context, "unshare", "ip");
    const flags = `--hosts ${hosts} --time-limit 3 --nemesis wire:drop-reply/Produce`;
    const [careless, correct] = await Promise.all([run("careless", flags), run("correct", flags)]);
    expect(careless.result.anomalies["duplicate-output"].count).toBeGreaterThan(0);
    expect(correct.result).toMatchObject({ valid: true, pipeline: { guarantee: "exactly-once" } });
    expect(correct.done("start-wire").value.hit).toEqual([expect.stringMatching(/^pipeline\d$/)]);
  },
);

test.for(["local", "netns"])("on %s hosts a program gets nothing past a partition", async (hosts, context) => {
  if (hosts === "netns") needTools(context, "unshare", "ip", "iptables");
  const flags = `--hosts ${hosts} --parallelism 1 --time-limit 5 --fault-interval 5 --nemesis partition:pipeline/agent`;
  const { result, events, done } = await run("correct", flags);
  expect(result.valid).toBe(true);
  const [start, stop] = [done("start-partition"), events.find(({ f }) => f === "stop-partition")];
  expect(start.value.hit).toEqual(["pipeline1"]);

  const during = events.slice(events.indexOf(start), events.indexOf(stop));
  const sent = during.filter(({ type, f }) => type === "invoke" && f === "send").flatMap(({ value }) => value);
  expect(sent.length).toBeGreaterThan(0);
  const polls = (list) => list.filter(({ type, f }) => type === "ok" && f === "read-output").map(({ value }) => value);
  const isAnswered = (list) => JSON.stringify(polls(list)).includes(`"id":${sent[0][0]},`);
  expect([isAnswered(during), isAnswered(events)]).toEqual([false, true]);
});
