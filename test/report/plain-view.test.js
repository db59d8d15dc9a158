// The page embeds files that the build makes, so these tests draw with the built code.

import { expect, test } from "vitest";
import { analyse } from "../../dist/checkers/analyse.js";
import { defineChecker } from "../../dist/checkers/plain/define-checker.js";
import { reportOf } from "../../dist/reports/html/report.js";
import { junitOfRun } from "../../dist/reports/junit.js";
import { defineView } from "../../dist/reports/plain/define-view.js";
import { summarise } from "../../dist/reports/terminal.js";
import { BANK, bankHistory, read, transfer } from "../checkers/support/bank.js";

async function shown(view, checker = BANK) {
  const judge = {
    checker: defineChecker(checker),
    view: view && (async () => defineView(view)),
    pluginFile: "my bank.js",
  };
  const judges = new Map([["bank", judge]]);
  const analysis = await analyse(bankHistory(transfer(), read(-1, 6)), judges);
  const { result } = analysis;
  return {
    text: await summarise(result, judges),
    junit: await junitOfRun(result, judges),
    page: await reportOf(analysis, judges),
  };
}

test("a workload with no view has a whole report", async () => {
  const { text, junit, page } = await shown(undefined);
  expect(text).toContain("Wrong total (wrong-total): 1 read\n  The accounts hold 5.");
  expect(junit).toContain('message="wrong-total (1 read)"');
  const sections = [...page.matchAll(/<section id="(.*?)"/g)].map(([, id]) => id);
  expect(sections).toEqual(["verdict", "incidents", "evidence", "timeline", "allowed", "figures"]);
  for (const words of [
    "The history shows wrong total.",
    "neither made nor lost",
    "read [-1,6]",
    "Banks lend.",
    "--plugin &#39;my bank.js&#39;",
  ]) {
    expect(page).toContain(words);
  }
  expect(page).not.toMatch(/end-run|Final reads/);
});

test("a finding that cites no operation still has its card", async () => {
  const check = () => ({ findings: [{ anomaly: "wrong-total", sentence: "It is gone.", operations: [] }] });
  expect((await shown(undefined, { ...BANK, check })).page).toMatch(/id="incident-1".*It is gone/s);
});

test("a view's lines, sections and pictures are shown, as text", async () => {
  const { text, page } = await shown({
    lines: ({ summary }) => [`Reads: ${summary.reads}\u001b[2J`],
    sections: () => [{ title: "<Books>", content: ["<b>so</b>", { headings: [">5", "Sum"], rows: [["<i>", 0.5]] }] }],
    picture: (anomaly, { operations: [{ line }] }) => ({
      stages: [{ title: anomaly, text: `<line ${line}>`, state: "missing" }],
    }),
  });
  expect(text).toContain("\n\nReads: 1\\u001b[2J\n\n");
  expect(page).toContain('<a href="#section-1">&lt;Books&gt;</a>');
  expect(page).toContain("<p>&lt;b&gt;so&lt;/b&gt;</p>");
  expect(page).toContain('<th scope="col">&gt;5</th>');
  expect(page).toContain('<td>&lt;i&gt;</td><td class="number">0.5</td>');
  expect(page.match(/✕ &lt;line 5&gt;/g)).toHaveLength(2);
});

test.each([
  [{ line: () => [] }, /one of lines, sections, picture, but is 'line'/],
  [{ lines: () => "text" }, /lines\(\) must be a list/],
  [
    { sections: () => [{ title: "A", content: [{ headings: ["B"], rows: [[1, 2]] }] }] },
    /rows\[0\] must be as long as/,
  ],
  [{ picture: () => ({ stages: [{ title: "A", text: "B", state: "red" }] }) }, /state must be one of/],
])("a view's mistake is an error that names it: %#", async (view, message) => {
  await expect(shown(view)).rejects.toThrow(message);
});
