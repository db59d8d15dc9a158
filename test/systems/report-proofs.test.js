import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { huntPage } from "../../dist/reports/hunt/page.js";
import { History, range, saveHostileRun, withLosses } from "../report/histories.js";
import { cycleRun, orderingRun, pipelineRun, saveStall } from "../report/workloads.js";
import { ROOT, scratch } from "../support/cli.js";
import { layoutFlaws } from "./report-flaws.js";
import { DEADLINE, open, openHtml, textOf, viewWhen } from "./report-pages.js";

const LATE_END = join(ROOT, "test/report/frozen");
const SHAPE = { size: 40, place: 20, other: 30 };
const words = async (page, selector) => (await page.locator(selector).allInnerTexts()).join(" ").replace(/\s+/g, " ");

test("a card names all that it affected, within a bound, and its counts explain each other", async () => {
  const page = await open(withLosses(100, (offset) => (offset >= 10 && offset < 70) || offset >= 90).events);
  expect(await words(page, ".tiles")).toContain("of the 100 acknowledged, 70 never arrived");
  expect(await words(page, ".affected")).toMatch(
    /^What it affected: 60 values value 110 on key 1, offset 10 line 23 .* value 159 .* The first 50 are listed, and 10 more/,
  );
  expect(await words(page, ".symptom summary")).toContain("Unseen write unseen · 70 values: the 60 above and 10 more");
});

test("a stall's card has every node, its logs, and the fault long before it", async () => {
  const page = await open(saveStall(scratch()));
  expect(await words(page, "#incident-1 .stop.hole")).toBe("✕ still failing through a ✕ still failing through c");
  expect(await words(page, "#incident-1 .faults")).toContain("pause a, c");
  expect(await words(page, "#incident-1 .logs")).toMatch(
    /a holding a lease .*c holding a lease .*Began: pause a, c .*the leases of a and c expired .*Ended: pause a, c .*lines? left out/,
  );
});

test("the list follows the view, a link marks its incident, and every hit and cited line can be reached", async () => {
  const page = await open(withLosses(260, (offset) => [100, 103, 250].includes(offset), 1000).events);
  await page.locator("#incident-1 > .sentence").getByText("line 203").click();
  await textOf(page, "#operations .picked").toContain("send 200 to key 1 → offset 100");
  expect(await page.locator("#operations .picked").boundingBox()).toSatisfy(({ y }) => y > 0 && y < 720);

  await page.locator("#incident-2").getByText("Show on the timeline").click();
  await textOf(page, "#plot a.marked text").toBe("2");
  await textOf(page, "#operations .marked").toContain("send 203 to key 1");
  await page.locator("#incident-3").getByText("Show on the timeline").click();
  await viewWhen(page, (from) => from > 150);
  expect(await words(page, "#operations")).not.toContain("send 203 ");

  await page.getByLabel("Key", { exact: true }).fill("1");
  await textOf(page, "#found").toBe("262 operations found.");
  const lines = () => page.locator("#operations td:last-child").allTextContents();
  const reached = await lines();
  for (const _ of range(0, 2)) {
    await page.getByRole("button", { name: "Next" }).click();
    reached.push(...(await lines()));
  }
  expect(new Set(reached).size).toBe(262);
  expect(await page.getByRole("button", { name: "Next" }).isDisabled()).toBe(true);
});

test("a peer has one number in the sentence, the table, the chart and the search", async () => {
  const page = await open(orderingRun(SHAPE));
  expect(await words(page, "#incident-1 > .sentence")).toMatch(/Peer 0 sent .* but peer 2 received/);
  expect(await words(page, "#incident-1 table")).toMatch(/^Role Peer .* First broadcast 0 .* Early delivery 2 /);
  await page.getByLabel("Peer", { exact: true }).fill("2");
  await textOf(page, "#found").toBe("2 operations found.");
  await textOf(page, "#plot").toContain("Peers012harness");
});

test("the abort table warns of records that were never processed", async () => {
  const history = new History();
  history.events[0].workload = "abort";
  for (const offset of range(0, 2)) history.txn(0, [[1, offset, offset]]);
  history.op(1, "txn", [["poll"]], "fail", [["poll", { 1: [[0, 0]] }]], { "abort?": true, error: "aborted" });
  const page = await open(history.poll(1, { 1: [[1, 1]] }).events);
  expect(await words(page, "#aborts .notice")).toMatch(
    /^"advance" means records that were never processed. After 1 abort/,
  );
  expect(await words(page, "#aborts tbody tr >> nth=0")).toContain("advance ! never processed");
});

/** The frozen run, with the long names and texts of a real cluster's trace. */
function crowdedWire() {
  const text = (name) => readFileSync(join(LATE_END, name), "utf8");
  const wire = text("wire.jsonl")
    .replaceAll(/"agent(\d)"/g, '"kafka-broker-$1.example"')
    .replaceAll('"reply":"ok"', `"reply":"${"UNKNOWN_TOPIC_OR_PARTITION ".repeat(5)}"`);
  return new History().save(scratch(), { "history.jsonl": text("history.jsonl"), "wire.jsonl": wire }, {});
}

test.each([
  ["a late request", () => LATE_END],
  ["long names on the wire", crowdedWire],
  ["hostile text", () => saveHostileRun(scratch())],
  ["a stall", () => saveStall(scratch())],
  ["a pipeline's duplicate", () => pipelineRun(SHAPE)],
  ["an application's", () => pipelineRun({ ...SHAPE, job: "app" })],
  ["checkpoints", () => join(ROOT, "test/pipeline/frozen/window-1.jsonl")],
  ["orders", () => orderingRun(SHAPE)],
  ...[2, 7, 30].map((length) => [`a cycle of ${length}`, () => cycleRun(length)]),
])("nothing overlaps, is cut off or is too small, at any width: %s", async (_, source) => {
  const page = await open(source());
  for (const width of [1200, 800, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const fitsChart = () =>
      document.querySelector("#plot svg").clientWidth === document.querySelector("#plot").clientWidth;
    await expect.poll(() => page.evaluate(fitsChart), DEADLINE).toBe(true);
    expect.soft(await page.evaluate(layoutFlaws), `${width} px`).toEqual([]);
  }
});

test("a hunt's counts stay in view beside a long fault on a narrow page", async () => {
  const record = JSON.parse(readFileSync(new URL("../hunt/frozen/hunt-1.json", import.meta.url), "utf8"));
  const faults = [{ name: "kill:taskmanager@after:TxnOffsetCommit", tried: 1000, worked: 999 }];
  const page = await openHtml(huntPage({ ...record, faults }), { viewport: { width: 390, height: 800 } });
  const { x, width } = await page.getByRole("cell", { name: "999", exact: true }).boundingBox();
  expect(x + width).toBeLessThan(390);
});
