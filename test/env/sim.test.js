import { expect, test } from "vitest";
import { World } from "../../dist/src/env/sim/world.js";
import { sleep } from "../../dist/src/env/wait.js";

const SERVER = { host: "server", port: 1 };

async function withServer(seed, body, physics) {
  const world = new World(seed, physics);
  const server = world.spawn("server");
  const { env } = world.spawn("client");
  const heard = [];
  await server.env.net.listen(SERVER, (peer) =>
    peer.handle({ data: (bytes) => heard.push(bytes.toString()), close: () => heard.push("closed") }),
  );
  return world.run(body({ world, server, env, heard }));
}

test("order holds within a connection, and not between two", () =>
  withServer(1, async ({ env, heard }) => {
    const connections = { a: await env.net.connect(SERVER, 100), b: await env.net.connect(SERVER, 100) };
    const sent = [];
    for (let i = 0; i < 50; i++) {
      for (const name of ["a", "b"]) connections[name].write(Buffer.from(sent[sent.push(name + i) - 1]));
      await sleep(env.clock, 0.3);
    }
    await sleep(env.clock, 1000);
    expect(heard).not.toEqual(sent);
    for (const name of ["a", "b"])
      expect(heard.filter((text) => text[0] === name)).toEqual(sent.filter((text) => text[0] === name));
  }));

test.each([
  [
    "a partition",
    ({ world }) => world.network.setCuts([["client", "server"]]),
    ({ world }) => world.network.setCuts([]),
  ],
  ["a pause", ({ server }) => server.process.pause(), ({ server }) => server.process.resume()],
])("%s holds bytes back, and loses none", (_, inject, heal) =>
  withServer(1, async (parts) => {
    const connection = await parts.env.net.connect(SERVER, 100);
    inject(parts);
    connection.write(Buffer.from("late"));
    connection.end();
    await sleep(parts.env.clock, 1000);
    expect(parts.heard).toEqual([]);
    heal(parts);
    await sleep(parts.env.clock, 1000);
    expect(parts.heard).toEqual(["late", "closed"]);
  }),
);

test("a reset ends a connection at both sides", () =>
  withServer(
    1,
    async ({ env, heard }) => {
      const connection = await env.net.connect(SERVER, 100);
      const closed = new Promise((close) => connection.handle({ data() {}, close }));
      connection.write(Buffer.from("lost"));
      expect((await closed).message).toContain("ECONNRESET");
      await sleep(env.clock, 10);
      expect(heard).toEqual(["closed"]);
    },
    { latencyMs: 1, syncMs: 1, resetChance: 1 },
  ));

test("a kill stops timers, keeps what was synced, and loses or tears the rest", async () => {
  const endings = new Set();
  for (let seed = 1; seed <= 30; seed++) {
    await withServer(seed, async ({ world, server, env }) => {
      const file = server.env.disk.open("file");
      file.append(Buffer.from("synced"));
      await file.sync();
      file.append(Buffer.from("rest"));
      server.env.clock.after(1, () => endings.add("a timer ran"));
      server.process.kill();
      await expect(env.net.connect(SERVER, 100)).rejects.toThrow("ECONNREFUSED");
      const text = world.spawn("server").env.disk.read("file").toString("latin1");
      expect(text).toMatch(/^synced/);
      endings.add(text === "synced" ? "lost" : "syncedrest".startsWith(text) ? "a prefix" : "garbled");
    });
  }
  expect(endings).toEqual(new Set(["lost", "a prefix", "garbled"]));
});
