import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { drive, eventually } from "../../hosts/support.js";

/** What must hold of hosts whose nodes are not the harness's own descendants. */
export function crashRules(useLab, expectedOfClean) {
  async function underFaults(context) {
    const lab = await useLab(context);
    const run = await drive(lab);
    await run.serve(["a", "b"], { partitions: true, narrowLink: true, clockSkew: true });
    await run.hosts.pause("a");
    await run.hosts.setCuts([["a", "b"]]);
    await run.hosts.setImpairments([{ kind: "narrowLink", from: "b", to: "a", kbit: 16 }]);
    expect(await lab.leftovers()).not.toEqual([]);
    return { lab, ...run };
  }

  test("SIGKILL of the harness, with a node paused and a partition on, leaves only the logs", async (context) => {
    const { lab, child, box } = await underFaults(context);
    child.kill("SIGKILL");
    await eventually(box.workspaces).toEqual([]);
    await eventually(lab.leftovers).toEqual([]);
    expect(readFileSync(join(box.out, "logs/a.log"), "utf8")).toMatch(/^out \d+\nerr\n$/);
  });

  test("clean undoes a run whose janitor was killed too", async (context) => {
    const { lab, child, exited, box } = await underFaults(context);
    const janitor = execFileSync("ps", ["-o", "pid=", "--ppid", String(child.pid)], { encoding: "utf8" });
    process.kill(Number(janitor), "SIGKILL");
    child.kill("SIGKILL");
    await exited;

    const { code, stdout } = await box.launch(["clean"], lab.prefix).done;
    expect(code).toBe(0);
    for (const words of expectedOfClean) expect(stdout).toMatch(words);
    expect(box.workspaces()).toEqual([]);
    await eventually(lab.leftovers).toEqual([]);
  });
}
