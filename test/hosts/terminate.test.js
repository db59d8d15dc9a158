import { expect, test } from "vitest";
import { LocalHosts } from "../../dist/src/hosts/local.js";
import { scratch } from "../support/cli.js";

/** Under a shell that SIGTERM ends at once, as `npm start` is. */
function wrapped(onSignal) {
  const code = `process.on("SIGTERM", () => { ${onSignal} }); setInterval(() => {}, 1000); console.log("up")`;
  return { kind: "command", argv: ["sh", "-c", '"$0" -e "$1"; true', process.execPath, code] };
}

test("SIGTERM gives all of a node's processes their time, and SIGKILL follows it", async ({ onTestFinished }) => {
  const hosts = new LocalHosts(scratch());
  onTestFinished(() => hosts.tearDown());
  const events = [];
  const note = (event) => events.push(event);
  const nodes = ["polite", "deaf"].map((name) => ({ name, role: "app", ports: [] }));
  await hosts.setUp({ nodes, partitions: false, clockSkew: false, onExit: note, onFailure: note });
  await hosts.start("polite", wrapped('setTimeout(() => { console.log("bye"); process.exit(); }, 200)'));
  await hosts.start("deaf", wrapped(""));
  for (const { name } of nodes) await expect.poll(() => hosts.logTail(name, 1), { timeout: 20_000 }).toEqual(["up"]);

  expect(await hosts.terminate("polite", 20_000)).toBe(true);
  expect(await hosts.logTail("polite", 1)).toEqual(["bye"]);
  expect(await hosts.terminate("deaf", 200)).toBe(false);
  expect([await hosts.state("polite"), await hosts.state("deaf"), events]).toEqual(["down", "down", []]);
});
