import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SAFE_SETTINGS } from "../../dist/src/clients/client.js";
import { guarded } from "../../dist/src/clients/guard.js";
import { subprocessClients } from "../../dist/src/clients/subprocess/client.js";
import { Driver } from "../../dist/src/clients/subprocess/driver.js";
import { deferred } from "../../dist/src/env/wait.js";
import { ROOT, scratch } from "../support/cli.js";

const FROZEN = join(ROOT, "test/client-protocol/frozen/session-v1.jsonl");
const OPTIONS = {
  ...SAFE_SETTINGS,
  clientId: "process-0",
  bootstrap: [{ host: "127.0.0.1", port: 9092 }],
  groupId: "g",
  transactionalId: "t",
};
const AT = { topic: "a", partition: 0 };

/** A client whose driver answers each request with a function's result, on a clock that the test moves. */
async function clientOf(answer) {
  const program = `console.log('{"protocol":1}');
    require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const request = JSON.parse(line);
      const reply = (${answer})(request);
      if (reply) console.log(typeof reply === "string" ? reply : JSON.stringify({ id: request.id, ...reply }));
    });`;
  const broken = deferred();
  const logFile = join(scratch(), "logs/client.log");
  const driver = await Driver.start({ argv: [process.execPath, "-e", program], logFile, onBroken: broken.resolve });
  onTestFinished(() => driver.stop());
  const timers = new Set();
  let nowMs = 0;
  const clock = {
    monotonicMs: () => nowMs,
    after(delayMs, action) {
      const timer = { atMs: nowMs + delayMs, action };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  function pass(ms) {
    nowMs += ms;
    for (const timer of [...timers]) if (timer.atMs <= nowMs && timers.delete(timer)) timer.action();
  }
  const client = guarded(subprocessClients(driver), broken.resolve)({ clock }, OPTIONS);
  return { client, broken: broken.promise, pass, logFile };
}

test("a session of version 1 still goes word for word", async () => {
  const lines = readFileSync(FROZEN, "utf8").trim().split("\n");
  const { client, broken } = await clientOf(`(request) => {
    const lines = ${JSON.stringify(lines)};
    require("assert").deepStrictEqual(request, JSON.parse(lines[2 * request.id - 1]));
    return lines[2 * request.id];
  }`);
  const offsets = [{ ...AT, offset: 4 }];
  async function session() {
    await client.createTopic("a", 2);
    await client.subscribe(["a"]);
    await client.begin();
    expect(await client.send(AT, ["1"])).toBe(7);
    expect(await client.poll(20)).toEqual([{ ...AT, records: [{ offset: 3, value: "9" }] }]);
    expect([client.takeRebalances(), client.takeRebalances()]).toEqual([[{ type: "assigned", partitions: [AT] }], []]);
    await client.sendOffsets(offsets);
    await expect(client.commit()).rejects.toThrow("timed out");
    await client.abort();
    await client.assign([AT], true);
    await client.seek(offsets);
    expect(await client.unread()).toEqual([AT]);
    await client.commitOffsets(offsets);
    expect(await client.committedOffsets([AT])).toEqual(offsets);
    await client.close();
  }
  expect(await Promise.race([session(), broken])).toBeUndefined();
});

test("a close that hangs holds nothing up", async () => {
  const { client, pass } = await clientOf(({ call }) => call !== "close" && {});
  await client.begin();
  const closing = client.close();
  pass(5000);
  await expect(closing).resolves.toBeUndefined();
});

test("fencing is explained as a time-out only when the transaction was that old", async () => {
  const { client, pass } = await clientOf(({ call }) =>
    call === "commit" ? { error: "ProducerFencedException" } : {},
  );
  await client.begin();
  await expect(client.commit()).rejects.toThrow(/^ProducerFencedException$/);
  await client.begin();
  pass(2500);
  await expect(client.commit()).rejects.toThrow(/time-out.*KIP-588.*2500 ms old.*ProducerFencedException/);
});

test.for([
  ["writes something else", "'DEBUG polling'", /wrote "DEBUG polling", which is no reply/],
  ["gives a wrong result", "({ result: [{ topic: 'a' }] })", /wrong result for poll/],
])("a driver that %s ends the run, and fails no operation", async ([, onPoll, message]) => {
  const { client, broken } = await clientOf(`({ call }) => (call === "poll" ? ${onPoll} : {})`);
  expect(await Promise.race([client.poll(1), broken])).toMatchObject({ message: expect.stringMatching(message) });
});

test("a driver that ends leaves its open call hung, and is reported with its last words", async () => {
  const { client, broken } = await clientOf(({ call }) => {
    if (call === "open") return {};
    console.error("out of luck");
    process.exit(9);
  });
  await expect(client.poll(1)).rejects.toThrow(/^the client hung: poll did not return: .* ended with status 9$/);
  expect((await broken).message).toMatch(/ended with status 9.*\n {2}out of luck/);
});

test("a driver that answers nothing is given up", async () => {
  const { client, broken, pass } = await clientOf(() => undefined);
  const hung = expect(client.begin()).rejects.toThrow("the client hung: begin did not return within 12 s");
  for (let step = 0; step < 3; step++) pass(4000);
  await hung;
  expect((await broken).message).toMatch(/stopped answering/);
});

test("a harness that wakes from suspension reads the answer before it calls a hang", async () => {
  const { client, pass } = await clientOf(() => ({}));
  const beginning = client.begin();
  pass(600_000);
  await expect(beginning).resolves.toBeUndefined();
});

test("an offset of -1 is none", async () => {
  const { client } = await clientOf(({ call, partitions }) => ({
    result: call === "send" ? -1 : partitions?.map((at) => ({ ...at, offset: -1 })),
  }));
  expect([await client.send(AT, ["1"]), await client.committedOffsets([AT])]).toEqual([null, []]);
});

test.for([
  [["sh", "-c", `echo '{"protocol":2}'; cat`], /where the greeting {"protocol":1} was due/],
  [["weirtest-no-such-program"], /could not start/],
])("a program that does not greet is refused: %j", async ([argv, message]) => {
  await expect(Driver.start({ argv, logFile: "", onBroken: expect.unreachable })).rejects.toThrow(message);
});
