import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as scripts from "../../../dist/src/hosts/remote/scripts.js";
import { faketimeEnv, findFaketime } from "../../../dist/src/hosts/tools.js";
import broker from "../../own-system/broker.mjs";
import { ROOT, scratch, weirtest } from "../../support/cli.js";
import { needTools } from "../../support/tools.js";

/** It runs its arguments, and is linked against the C library, so it does load libfaketime. */
const SOURCE = `package main
import ("os"; "os/exec")
func main() {
	child := exec.Command(os.Args[1], os.Args[2:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.Stdin = os.Stdin
	child.Run()
}`;

function goProgram(context) {
  needTools(context, "go", "gcc", "faketime");
  const cwd = scratch();
  writeFileSync(join(cwd, "main.go"), SOURCE);
  const env = { ...process.env, CGO_ENABLED: "1" };
  execFileSync("go", ["build", "-ldflags=-s -w -linkmode=external", "-o", "program", "main.go"], { cwd, env });
  expect(readFileSync(join(cwd, "program")).includes("libc.so")).toBe(true);
  return join(cwd, "program");
}

async function run(...flags) {
  const out = scratch();
  const outcome = await weirtest(["run", "--seed", "1", "--time-limit", "2", "--out", out, ...flags], { cwd: ROOT });
  const [header, ...events] = readFileSync(join(out, "history.jsonl"), "utf8").trimEnd().split("\n").map(JSON.parse);
  return { ...outcome, header, clocks: events.filter(({ f, type }) => f === "start-clock" && type !== "invoke") };
}

test("a clock fault on a Go program under a shell has no effect", async (context) => {
  const command = `timeout 600 '${goProgram(context)}' node examples/pipeline/correct.mjs; exit`;
  const flags = "--workload pipeline --job pass-through --no-transactions --rate 20 --nemesis clock:pipeline";
  const { code, stderr, clocks } = await run(...flags.split(" "), "--hosts", "netns", "--pipeline", command);
  expect(code, stderr).toBe(2);
  expect(clocks[0]).toMatchObject({ type: "fail", error: expect.stringContaining("Go program") });
});

test("on a system of Go programs the default clock fault is left out, and a named one refused", async (context) => {
  const definition = broker({ pidFile: join(scratch(), "pid") });
  const program = goProgram(context);
  for (const { command } of Object.values(definition.roles)) command.unshift(program);
  const file = join(scratch(), "system.json");
  writeFileSync(file, JSON.stringify(definition));

  const { header, clocks, stderr } = await run("--system", file, "--hosts", "local");
  expect(header, stderr).toMatchObject({
    faults: ["kill", "pause"],
    leftOut: { clock: expect.stringContaining("Go") },
  });
  expect(stderr).toContain("leaving out the clock fault");
  expect(clocks).toEqual([]);
  const named = await run("--system", file, "--nemesis", "clock:store");
  expect(named).toMatchObject({ code: 3, stderr: expect.stringContaining("the clock of store cannot be moved") });
});

test("the scripts of docker and ssh hosts read no clock for a Go program", async (context) => {
  async function reading(wrapper) {
    const root = join(scratch(), "node");
    const ask = ({ code }, ...args) => execFileSync("sh", ["-c", code, "sh", root, ...args], { encoding: "utf8" });
    const skew = Object.entries(faketimeEnv(findFaketime(), `${root}/clock`)).map((pair) => pair.join("="));
    mkdirSync(root);
    ask(scripts.CREATE);
    const command = `${wrapper} sh -c "echo up; sleep 60"; exit`;
    ask(scripts.WRITE, "launch", "600", `${scripts.NOTE_PID}\nexec env ${skew.join(" ")} sh -c '${command}'\n`);
    ask(scripts.START);
    onTestFinished(() => void ask(scripts.KILL));
    await vi.waitFor(() => expect(ask(scripts.LOG_TAIL, "1000")).toContain("up"), 30_000);
    return () => ask(scripts.READ_CLOCK, ...skew).trim();
  }
  const [go, shell] = [await reading(goProgram(context)), await reading("")];
  await vi.waitFor(() => expect(shell()).toMatch(/^\d+/), 30_000);
  expect(go()).toBe("");
});
