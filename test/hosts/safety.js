import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inspectProcess } from "../../dist/src/hosts/processes.js";
import { eventually, sandbox } from "./support.js";

const THROW_ON_SIGNAL = "--import=data:text/javascript,process.on('SIGUSR2',()=>{throw(Error('boom'))})";

function descendantsOf(root) {
  const rows = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).matchAll(
    /(\d+) +(\d+) (.*)/g,
  );
  const all = [...rows].map(([, pid, parent, command]) => ({ pid: +pid, parent: +parent, command }));
  const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(root).map((found) => ({ ...found, started: inspectProcess(found.pid).started }));
}

function isAlive({ pid, started }) {
  const now = inspectProcess(pid);
  return now.state !== "down" && now.started === started;
}

/** A long run, caught at work with a partition behind it and one node paused. */
export async function busyRun(hosts) {
  const box = sandbox();
  const flags = ["--nemesis", "partition", "--fault-interval", "0.5", "--time-limit", "600", "--rate", "30"];
  const args = ["run", "--hosts", hosts, ...flags, "--concurrency", "2", "--out", box.out];
  const { child, done } = box.launch(args, [], { NODE_OPTIONS: THROW_ON_SIGNAL });
  const file = join(box.out, "history.jsonl");
  const history = () => (existsSync(file) ? readFileSync(file, "utf8") : "");
  await eventually(history).toMatch(/"ok","process":\d/);
  await eventually(history).toMatch(/"(ok|fail)","process":"nemesis"/);

  const processes = descendantsOf(child.pid);
  const alive = () => processes.filter(isAlive);
  onTestFinished(() => {
    for (const { pid } of alive()) process.kill(pid, "SIGKILL");
  });
  const nodes = processes.filter(({ command }) => command.includes("builtin-node.js"));
  expect(nodes).toHaveLength(4);
  process.kill(nodes[0].pid, "SIGSTOP");
  await eventually(() => inspectProcess(nodes[0].pid).state).toBe("paused");
  const supervisor = processes.findLast(({ command }) => command.includes("supervisor/main.js"));

  async function expectNothingLeft() {
    await eventually(alive).toEqual([]);
    await eventually(box.workspaces).toEqual([]);
  }

  /** A history that was cut off before its final reads proves no pass, so its verdict is unknown. */
  async function expectCheckable() {
    const { code, stdout } = await box.launch(["check", box.out, "--json"]).done;
    expect([code, JSON.parse(stdout).valid]).toEqual([2, "unknown"]);
  }

  return { box, child, done, supervisor, alive, expectNothingLeft, expectCheckable };
}

/** However a run on this machine ends, nothing is left of it but its run directory. */
export function safetyRules(hosts, prepare = () => {}) {
  async function begin(context) {
    await prepare(context);
    return busyRun(hosts);
  }

  test("Ctrl-C stops the nodes and checks the history so far", async (context) => {
    const run = await begin(context);
    const cleaning = await run.box.launch(["clean"]).done;
    expect(cleaning.stdout, "a live run is left alone").toBe("Nothing was left behind.\n");
    run.child.kill("SIGINT");
    expect(await run.done).toMatchObject({ code: 2, stdout: expect.stringContaining("UNKNOWN") });
    expect(run.alive()).toEqual([]);
    await run.expectNothingLeft();
  });

  test("an exception in the harness exits 3 and leaves nothing", async (context) => {
    const run = await begin(context);
    run.child.kill("SIGUSR2");
    expect(await run.done).toMatchObject({ code: 3, stderr: expect.stringContaining("boom") });
    await run.expectNothingLeft();
    await run.expectCheckable();
  });

  test("SIGKILL of the harness leaves nothing", async (context) => {
    const run = await begin(context);
    run.child.kill("SIGKILL");
    await run.expectNothingLeft();
    await run.expectCheckable();
  });

  test("SIGKILL of the supervisor ends the run with one message, and leaves nothing", async (context) => {
    const run = await begin(context);
    process.kill(run.supervisor.pid, "SIGKILL");
    const { code, stderr } = await run.done;
    expect([code, stderr.match(/^weirtest: .*ended/gm)]).toEqual([
      3,
      ["weirtest: the process that runs the nodes ended"],
    ]);
    await run.expectNothingLeft();
  });

  test("clean undoes a run whose harness and supervisor were both killed", async (context) => {
    const run = await begin(context);
    // Stopped first, so that it has no moment in which to tidy up.
    run.child.kill("SIGSTOP");
    process.kill(run.supervisor.pid, "SIGKILL");
    run.child.kill("SIGKILL");
    await run.done;
    expect(run.box.workspaces()).toHaveLength(1);

    const { code, stdout } = await run.box.launch(["clean"]).done;
    // The kernel has already ended all that was in the namespaces.
    expect([code, stdout.match(/^killed node/gm)?.length]).toEqual([0, hosts === "local" ? 4 : undefined]);
    await run.expectNothingLeft();
  });
}
