import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { eventually, flagsOf, sandbox } from "../../hosts/support.js";

const SYSTEM = fileURLToPath(new URL("broker.yaml", import.meta.url));

export function runsSystemFile(prepare) {
  test("serves clients and has its clock moved, until Ctrl-C leaves only its logs", async (context) => {
    const { options, prefix, leftovers = () => [] } = await prepare(context);
    const box = sandbox();
    const flags = { ...options, system: SYSTEM, nemesis: "clock", faultInterval: 0.5, timeLimit: 600, rate: 20 };
    const { child, done, output } = box.launch(["run", ...flagsOf({ ...flags, out: box.out })], prefix);
    const read = (name) => (existsSync(join(box.out, name)) ? readFileSync(join(box.out, name), "utf8") : "");
    for (const wanted of [/"ok","process":\d/, /reads its clock as/])
      await eventually(() => (child.exitCode === null ? read("history.jsonl") : output.stderr)).toMatch(wanted);

    child.kill("SIGINT");
    expect((await done).code).toBe(2);
    expect(read("logs/store/prepared")).toBe("store\n");
    expect(box.workspaces()).toEqual([]);
    await eventually(leftovers).toEqual([]);
  });
}
