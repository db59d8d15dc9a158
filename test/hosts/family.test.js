import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { inspectProcess, statFields } from "../../dist/src/hosts/processes.js";
import { start } from "../support/cli.js";
import { drive, eventually } from "./support.js";

/** The first stray keeps its parent and drops its environment, and the second is a daemon with no parent. */
const SCRIPT = `stray='echo $$ >>"$0"; exec sleep 300'
env -i setsid sh -c "$stray" "$1" &
(setsid sh -c "$stray" "$1" &)
echo $$ >"$1.leader"; exec sleep 300`;

async function withStrays(names = ["a"]) {
  const run = await drive({ options: { hosts: "local" } });
  await run.hosts.setUp({ nodes: names.map((name) => ({ name, role: "any", ports: [] })) });
  const nodes = {};
  for (const name of names) {
    const file = join(run.box.folder, name);
    const read = (path) => readFileSync(path, "utf8").trim().split("\n").map(Number);
    await run.hosts.start(name, { kind: "command", argv: ["sh", "-c", SCRIPT, "node", file] });
    await eventually(() => [...read(file), ...read(`${file}.leader`)].filter(Boolean)).toHaveLength(3);
    const strays = read(file).map((pid) => ({ pid, ...inspectProcess(pid) }));
    const stateOf = ({ pid, started }) =>
      inspectProcess(pid).started === started ? inspectProcess(pid).state : "down";
    onTestFinished(() => {
      for (const stray of strays) if (stateOf(stray) !== "down") process.kill(stray.pid, "SIGKILL");
    });
    nodes[name] = { states: () => strays.map(stateOf), leader: read(`${file}.leader`)[0] };
  }
  return { ...run, ...nodes, supervisor: Number(statFields(nodes.a.leader)[1]) };
}

const both = (state) => [state, state];

describe.runIf(process.platform === "linux")("what a local node starts with setsid", () => {
  test("is paused and killed with it, apart from other nodes' and from strangers", async () => {
    const stranger = start("sleep", ["300"], { detached: true }).child;
    const { hosts, a, b } = await withStrays(["a", "b"]);
    await hosts.pause("a");
    await eventually(a.states).toEqual(both("paused"));
    await hosts.resume("a");
    await eventually(a.states).toEqual(both("running"));
    await hosts.kill("a");
    expect([a.states(), b.states()]).toEqual([both("down"), both("running")]);
    await hosts.tearDown();
    expect([b.states(), inspectProcess(stranger.pid).state]).toEqual([both("down"), "running"]);
  });

  test("ends when the harness is killed", async () => {
    const { child, exited, a } = await withStrays();
    child.kill("SIGKILL");
    await exited;
    await eventually(a.states).toEqual(both("down"));
  });

  test("ends when the supervisor is killed", async () => {
    const { hosts, supervisor, a } = await withStrays();
    process.kill(supervisor, "SIGKILL");
    await hosts.tearDown();
    await eventually(a.states).toEqual(both("down"));
  });

  test("is ended by clean when both were killed", async () => {
    const { child, exited, box, supervisor, a } = await withStrays();
    child.kill("SIGSTOP");
    process.kill(supervisor, "SIGKILL");
    child.kill("SIGKILL");
    await exited;
    expect(a.states()).toEqual(both("running"));
    expect((await box.launch(["clean"]).done).stdout).toMatch("killed node a");
    await eventually(a.states).toEqual(both("down"));
  });
});
