import { appendFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inspectProcess } from "../../../dist/src/hosts/processes.js";
import { refusal, sandbox } from "../../hosts/support.js";
import { start } from "../../support/cli.js";
import { needLibraries } from "./lab.js";

test("docker hosts are refused when no engine answers", async (context) => {
  needLibraries(context);
  expect(await refusal({ hosts: "docker" })).toMatch(/no Docker engine answers at .*no-docker.sock \(ENOENT\)/);
});

test("clean opens a ledger of version 1, and spares a process that only has a noted id", async (context) => {
  needLibraries(context);
  const box = sandbox();
  const workspace = join(box.temporary, "weirtest-run-frozen");
  cpSync(new URL("../../hosts/frozen/ledger-v1.jsonl", import.meta.url), join(workspace, "ledger.jsonl"));
  const bystander = start(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { detached: true }).child;
  appendFileSync(
    join(workspace, "ledger.jsonl"),
    `{"kind":"process","node":"a","pid":${bystander.pid},"started":"1"}\n{"kind":"pro`,
  );

  const { code, stdout, stderr } = await box.launch(["clean"]).done;
  expect([code, stdout]).toEqual([3, ""]);
  expect(stderr).toMatch("no Docker engine answers at gone/docker.sock");
  expect(stderr).toMatch(/cannot read the known hosts: .*gone\/known_hosts/);
  expect(existsSync(workspace), "the ledger stays for a later try").toBe(true);
  expect(inspectProcess(bystander.pid).state).toBe("running");
});
