import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { check } from "../../dist/src/index.js";
import { at, history, poll, seekAndPoll, send, sends, txn } from "../checkers/support/script.js";
import { scratch } from "../support/cli.js";
import { checkText, fileWith, SAMPLE, substanceOf, toEdnLines, toJsonLines, toTxtLines } from "./support.js";

const expected = substanceOf(await check(SAMPLE));
const [jsonl, edn, txt] = [toJsonLines, toEdnLines, toTxtLines].map((write) => write(SAMPLE));
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const reversed = SAMPLE.map((event) => Object.fromEntries(Object.entries(event).reverse()));

test("the sample has a lost write", () => {
  expect(expected).toMatchObject({ valid: false, counts: { "lost-write": 1, unseen: 1 } });
});

const SYNTAXES = {
  "JSON Lines": jsonl,
  "JSON Lines with spaces": jsonl.replace(/[,:]/g, "$& "),
  "JSON Lines with the fields reversed": toJsonLines(reversed),
  "a JSON array on one line": JSON.stringify(SAMPLE),
  "a pretty-printed JSON array": JSON.stringify(SAMPLE, null, "\t"),
  EDN: edn,
  "EDN without commas, indexes or times": edn.replace(/:index \d+, :time \d+, |,/g, ""),
  "EDN with record tags": edn.replace(/^\{/gm, "#jepsen.history.Op{"),
  "pretty-printed EDN in one vector": `; a comment\n[${edn.replaceAll(", ", ",\n  ").replaceAll("] [", "]\n   [")}]`,
  "EDN in lists and sets": `(${edn.replace(/\[(\d+ \d+)\]/g, "($1)").replace(/(:f :assign, :value )\[(.*?)\]/g, "$1#{$2}")})`,
  "EDN with keys spelled in three ways": edn.replace(/:send (\d+)/g, ':send "$1"').replace(/(\d+) \[\[/g, ":$1 [["),
  "history.txt": txt,
};

const STORAGE = {
  "as it is": (text) => text,
  "with CRLF, blank lines and a byte-order mark": (text) => `\ufeff\r\n${text.replaceAll("\n", " \r\n\r\n")}`,
  "without a last line break": (text) => text.trimEnd(),
  gzipped: (text) => gzipSync(text),
  "in UTF-16": utf16,
  "in big-endian UTF-16, gzipped": (text) => gzipSync(utf16(text).swap16()),
};

describe.each(Object.entries(SYNTAXES))("%s", (_, text) => {
  test.each(Object.entries(STORAGE))("%s", async (_, store) => {
    // The name is wrong on purpose: the content decides.
    const result = await check(fileWith(store(text), "history.csv"));
    expect([substanceOf(result), result.notes]).toEqual([expected, []]);
  });
});

test("an error in history.txt does not swallow the events after a bare carriage return", async () => {
  expect(substanceOf(await checkText(txt.replaceAll("\n", "\r")))).toEqual(expected);
});

test("an assign of nil, which Jepsen writes when nothing was sent, assigns no key", async () => {
  const assign = ["invoke", "ok"].map((type) => `{:type :${type}, :process 99, :f :assign, :value nil}\n`).join("");
  expect(substanceOf(await checkText(edn + assign)).counts).toEqual(expected.counts);
});

test("an example's lines and events are the file's", async () => {
  const [sender] = (await check(SAMPLE)).anomalies["lost-write"].examples[0].operations;
  const spaced = await checkText(gzipSync(`\n${edn.replaceAll("\n", "\n\n")}`));
  expect(spaced.anomalies["lost-write"].examples[0].operations[0]).toMatchObject({
    line: sender.line * 2,
    event: sender.event,
  });
});

test.each(["jepsen.edn", "jepsen.txt", "weirtest-1.jsonl"])("the frozen sample %s is read as ever", async (name) => {
  const result = await check(fileURLToPath(new URL(`frozen/${name}`, import.meta.url)));
  expect([result.valid, result.anomalies.G1a.count, result.stats.records.delivered]).toEqual([false, 1, 3]);
});

describe("integers past 2^53", () => {
  const big = (text) => text.replaceAll('"A"', "9007199254740992").replaceAll('"B"', "9007199254740993");

  test.each([toJsonLines, toEdnLines])("are exact as values and keys", async (write) => {
    const events = history(txn(0, [send("A", 0, "A")]), txn(1, [poll({ 9007199254740992: [[1, "B"]] })]));
    const { anomalies } = await checkText(big(write(events)));
    expect(anomalies["unwritten-read"].examples[0].sentence).toContain("value 9007199254740993 at offset 1");
  });

  test("are exact as times", async () => {
    const events = history(sends(0, 0, 1), txn(1, [poll({ 0: at(0) })])).map((event, i) => ({
      ...event,
      time: `T${i}`,
    }));
    const { stats } = await checkText(toJsonLines(events).replace(/"T(\d)"/g, "170000000000000$1001"));
    expect(stats.timing.durationMs).toBe(0.003);
  });

  test("are refused as offsets, and where they may have been rounded already", async () => {
    await expect(checkText(big(toJsonLines(txn(0, [send(0, "B", 1)]))))).rejects.toThrow(
      /line 2: an offset .* is 9007199254740993/,
    );
    await expect(check(txn(0, [send(0, 0, 2 ** 53)]))).rejects.toThrow(/line 1: .* may have been rounded/);
  });
});

describe("a last event that a crash cut off", () => {
  const last = txn(7, [send("é", 10, 12), poll({ 0: [] })], { type: "fail", error: 'a "b"\n', done: true });

  test.each([toJsonLines, toEdnLines])("is reported wherever it stops, and the rest is checked", async (write) => {
    const whole = Buffer.from(write(history(sends(0, 0, 1), txn(1, [poll({ 0: at(0) })]), last)));
    const folder = scratch();
    for (let end = whole.lastIndexOf("\n", -2) + 2; end < whole.length - 1; end++) {
      const { valid, notes } = await check(fileWith(whole.subarray(0, end), "history", folder));
      expect([valid, notes]).toEqual([true, [expect.stringContaining("cut off at line 6")]]);
    }
  });

  test.each([
    ["history.txt", txt.slice(0, -5)],
    ["a pretty-printed array", SYNTAXES["a pretty-printed JSON array"].slice(0, -30)],
    ["an array that is never closed", JSON.stringify(SAMPLE).slice(0, -1)],
    ["a file padded with zeros", `${jsonl.slice(0, -30)}\0\0\0\0`],
  ])("is reported in %s", async (_, text) => {
    expect(await checkText(text)).toMatchObject({
      valid: false,
      notes: expect.arrayContaining([expect.stringContaining("cut off")]),
    });
  });

  test("keeps an unfinished final read from raising an alarm", async () => {
    const text = toJsonLines(history(sends(0, 0, 2), seekAndPoll(1, { 0: at(0) })));
    expect([(await checkText(text)).valid, (await checkText(`${text}{"type":"inv`)).valid]).toEqual([false, "unknown"]);
  });
});

describe("history.txt, which does not record seeks", () => {
  const rewound = history(sends(0, 0, 2), txn(1, [poll({ 0: at(0) })]), seekAndPoll(1, { 0: at(0) }));

  test("has a final read where every key is assigned after the last send", async () => {
    expect(substanceOf(await checkText(toTxtLines(rewound))).counts).toEqual({ unseen: 1 });
  });

  test("has none in an earlier assign", async () => {
    const { counts } = substanceOf(await checkText(toTxtLines([...rewound, ...txn(0, [send(0, 2, 2)])])));
    expect(counts).toEqual({ "nonmonotonic-poll": 1 });
  });
});

describe("a run directory", () => {
  const withoutResults = edn.replace(/\[:poll \{.*?\}\]/g, "[:poll]");
  async function checkFolder(files) {
    const folder = scratch();
    for (const [name, content] of Object.entries(files)) fileWith(content, name, folder);
    const result = await check(folder);
    return [result.file.slice(folder.length + 1), result.valid];
  }

  test.each([
    ["prefers the richer file", { "history.edn": edn, "history.txt": txt }, ["history.edn", false]],
    [
      "passes over one whose polls lack results",
      { "history.edn": withoutResults, "history.txt": txt },
      ["history.txt", false],
    ],
    [
      "passes over one that is cut off",
      { "history.edn": edn.slice(0, -9), "history.txt.gz": gzipSync(txt) },
      ["history.txt.gz", false],
    ],
    ["passes over one that is unreadable", { "history.edn": "", "history.txt": txt }, ["history.txt", false]],
    [
      "makes do with the less damaged",
      { "history.edn": withoutResults, "history.txt": "?" },
      ["history.edn", "unknown"],
    ],
  ])("%s", async (_, files, outcome) => {
    expect(await checkFolder(files)).toEqual(outcome);
  });

  test("must hold a history", async () => {
    await expect(checkFolder({ "results.edn": "{}" })).rejects.toThrow(/not a run directory/);
  });
});
