import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toJsonText } from "../../dist/src/history/datum.js";
import { splitterInto } from "../../dist/src/history/entries.js";
import { QueueBuilder } from "../../dist/src/history/queue/builder.js";
import { HistoryError, readHistory } from "../../dist/src/history/read.js";
import { Intake } from "../../dist/src/history/sink.js";
import { JsonParser } from "../../dist/src/history/syntax/json.js";
import { check } from "../../dist/src/index.js";
import { header, poll, send, txn } from "../checkers/support/script.js";
import { scratch } from "../support/cli.js";
import { checkText, fileWith, SAMPLE, toEdnLines, toJsonLines, toTxtLines } from "./support.js";

const SCALE = Number(process.env.PROPERTY_RUNS ?? 1);
const [jsonl, edn, txt] = [toJsonLines, toEdnLines, toTxtLines].map((write) => write(SAMPLE));
const changeLine = (text, line, change) =>
  text
    .split("\n")
    .map((each, i) => (i === line - 1 ? change(each) : each))
    .join("\n");
const [invocation, completion] = txn(0, [send(1, 0, 7)]);

describe("damage is refused with its file, line and cause", () => {
  test.each([
    ["an empty file", "", 1, "no whole event"],
    ["prose", "\n\nDear reader", 3, "expected a history in JSON Lines"],
    ["a JSON line that stops short", changeLine(jsonl, 9, (line) => line.slice(0, -1)), 9, 'expected "," or "}"'],
    ["an EDN line that stops short", changeLine(edn, 9, (line) => line.slice(0, -2)), 9, "never closed"],
    [
      "a next-to-last EDN line that stops short",
      `${changeLine(edn, SAMPLE.length - 1, (line) => line.slice(0, -2))}`,
      SAMPLE.length - 1,
      "never closed",
    ],
    ["a history.txt line that stops short", changeLine(txt, 9, (line) => line.slice(0, -1)), 9, "never closed"],
    [
      "a history.txt line without its value",
      changeLine(txt, 9, (line) => line.replace(/\t[^\t]*$/, "")),
      9,
      "column for the value",
    ],
    ["a log line among the events", changeLine(edn, 5, () => "INFO starting"), 5, "expected an event"],
    ["zeros in the middle", changeLine(jsonl, 5, () => "\0\0\0\0"), 5, "expected a value"],
    ["text after the array", `${JSON.stringify(SAMPLE)}\n{}`, 2, "nothing after the array"],
    ["a gzip file that stops short", gzipSync(jsonl).subarray(0, 20), 1, "gzip data is damaged"],
    [
      "a field given twice",
      changeLine(jsonl, 30, (line) => line.replace("{", '{"type":"fail",')),
      30,
      '"type" appears twice',
    ],
    ["deep nesting", `${jsonl}{"a":${"[".repeat(100_000)}`, SAMPLE.length + 1, "nested more than 256 deep"],
    ["deeply nested tags", `{:a ${"#t ".repeat(100_000)}`, 1, "nested more than 256 deep"],
    ["a run of discards", `{:a ${"#_ ".repeat(100_000)}`, 1, "nested more than 256 deep"],
    ["a huge line", `{"a":"${"x".repeat(2 ** 25 + 1)}`, 1, "limit of 32 MiB"],
    ["a list-append history", "{:type :invoke, :process 0, :f :txn, :value [[:append 1 2]]}", 1, "another workload"],
    ["a register history", "{:type :invoke, :process 0, :f :read, :value nil}", 1, "another workload"],
    ["an unknown workload", toJsonLines([header({ workload: "bank" })]), 1, 'no checker for the workload "bank"'],
    ["a newer version", toJsonLines([header({ version: 2 })]), 1, "version 2, .* upgrade"],
    ["a second header", toJsonLines([header(), invocation, header()]), 3, "two histories"],
    ["an unknown type", toJsonLines([{ ...invocation, type: "done" }]), 1, '"type" must be'],
    ["no process", toJsonLines([{ ...invocation, process: undefined }]), 1, '"process" must be .* missing'],
    ["a completion with no invocation", toJsonLines([completion]), 1, "did not invoke"],
    ["two invocations at once", toJsonLines([invocation, txn(0, [poll()])[0]]), 2, "from line 1 has not completed"],
    ["a completion of something else", toJsonLines([invocation, txn(0, [send(1, 0, 8)])[1]]), 2, "does not match"],
    ["an ok that lacks a send", toJsonLines([invocation, { ...completion, value: [] }]), 2, "lacks a send"],
    ["a value sent twice", toJsonLines([invocation, completion, invocation]), 3, "already sent on line 1"],
    ["an offset with a fraction", toJsonLines(txn(0, [poll({ 1: [[0.5, 1]] })])), 2, "an offset must be an integer"],
  ])("%s", async (_, content, line, cause) => {
    await expect(checkText(content)).rejects.toThrow(new RegExp(`history, line ${line}: .*${cause}`));
  });

  test("a file that is not there", async () => {
    await expect(check("no/such/history")).rejects.toThrow("cannot read no/such/history: there is no such file");
  });
});

describe("fuzzing", () => {
  const PIECES = [
    ...'[]{}(),: \t\n"\\#;_-.0129eN\0é',
    "null",
    "nil",
    ":poll",
    '"send"',
    "1e3",
    "00",
    "[[",
    "]]",
    "9007199254740993",
  ];
  const edit = fc.record({
    at: fc.nat(),
    drop: fc.nat(3),
    insert: fc.array(fc.constantFrom(...PIECES), { maxLength: 2 }),
  });
  const start = SAMPLE.slice(0, 50);
  const mangled = fc
    .tuple(
      fc.constantFrom(...[toJsonLines, toEdnLines, toTxtLines].map((write) => write(start))),
      fc.array(edit, { minLength: 1, maxLength: 2 }),
    )
    .map(([text, edits]) =>
      edits.reduce((sofar, { at, drop, insert }) => {
        const place = (at * 7919) % sofar.length;
        return sofar.slice(0, place) + insert.join("") + sofar.slice(place + drop);
      }, text),
    );

  /** Everything that a reader took from some text, in a form that does not depend on the order of a poll's keys. */
  function reading(text, { chunkBytes, takesFlatEvents }) {
    const intake = new Intake(() => new QueueBuilder());
    const splitter = splitterInto({
      get takesFlatEvents() {
        return takesFlatEvents && intake.takesFlatEvents;
      },
      take: (...args) => intake.take(...args),
      takeFlatEvent: (...args) => intake.takeFlatEvent(...args),
    });
    try {
      const bytes = Buffer.from(text);
      for (let at = 0; at < bytes.length; at += chunkBytes) splitter.push(bytes.subarray(at, at + chunkBytes));
      const ending = splitter.finish();
      const { events, ops, steps, keys, messages, records, sends, batches, reads } = intake.sink?.finish() ?? {};
      if (!events) return ending;
      const message = (id) => `${keys[messages.key[id]]} ${toJsonText(messages.value(id))}`;
      const polled = [...batches.op].flatMap((op, batch) =>
        [...reads.record.subarray(batches.readStart[batch], batches.readStart[batch + 1])].map(
          (record) => `${op} ${records.offset[record]} ${message(records.message[record])}`,
        ),
      );
      const sent = [...sends.message].map((id) => `${message(id)} ${records.offset[messages.reported[id]]}`);
      const columns = [events.line, events.time, ops.outcome, ops.process, steps.flags, intake.positions.toArray()];
      return { ...ending, polled: polled.sort().join(), sent: sent.join(), columns: columns.join(";") };
    } catch (error) {
      if (error.constructor.name !== "Damage") throw error;
      return { damagedLine: splitter.line };
    }
  }

  test("the quick scanner and the general parser agree, however the bytes are split", () => {
    const property = fc.property(mangled, fc.integer({ min: 1, max: 300 }), (text, chunkBytes) => {
      const general = reading(text, { chunkBytes: 2 ** 20, takesFlatEvents: false });
      expect(reading(text, { chunkBytes, takesFlatEvents: true })).toEqual(general);
    });
    fc.assert(property, { seed: SCALE, numRuns: 500 * SCALE });
  });

  test("any input gets a verdict or a refusal that names a line", async () => {
    const folder = scratch();
    const input = fc.oneof(
      { weight: 4, arbitrary: mangled },
      fc.uint8Array(),
      fc.array(fc.constantFrom(...PIECES)).map((pieces) => pieces.join("")),
    );
    const property = fc.asyncProperty(input, async (content) => {
      const outcome = await check(fileWith(content, "history", folder)).catch((error) => error);
      expect(outcome instanceof HistoryError || outcome.version === 1 || outcome).toBe(true);
    });
    await fc.assert(property, { seed: SCALE, numRuns: 300 * SCALE });
  });

  test("the JSON parser reads what JSON.parse reads", () => {
    const property = fc.property(fc.json({ stringUnit: "binary", maxDepth: 4 }), (text) => {
      const parser = new JsonParser();
      parser.load(Buffer.from(`${text}\n\0`), Buffer.byteLength(text) + 1, true);
      expect(JSON.parse(toJsonText(parser.event()))).toEqual(JSON.parse(text));
    });
    fc.assert(property, { seed: SCALE, numRuns: 300 * SCALE });
  });
});

test("a file that changes after it was read is not quoted", async () => {
  const folder = scratch();
  const { archive } = await readHistory(fileWith(jsonl, "history", folder), () => new QueueBuilder());
  expect(archive.event(5)).toEqual(SAMPLE[5]);
  fileWith("", "history", folder);
  expect(() => archive.event(5)).toThrow(/changed while it was being checked/);
  archive.close();
});
