import { once } from "node:events";
import { createServer as httpServer } from "node:http";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { realEnv } from "../../dist/src/env/real/index.js";
import { isReady } from "../../dist/src/systems/file/ready.js";

const env = realEnv({ folder: "." });

async function siteOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { address: () => ({ host: "127.0.0.1", port: server.address().port }) };
}

test("a port is ready if it stays open, and not if a relay merely accepts", async () => {
  const sites = [await siteOf(createServer()), await siteOf(createServer((socket) => socket.destroy()))];
  expect(await Promise.all(sites.map((site) => isReady(env, { tcp: "p" }, "n", site, 1)))).toEqual([true, false]);
});

test("an HTTP port is ready when its path gives a success", async () => {
  const site = await siteOf(
    httpServer((request, response) => response.writeHead(request.url === "/up" ? 200 : 503).end()),
  );
  const ask = (path) => isReady(env, { http: "p", path }, "n", site, 1);
  expect(await Promise.all([ask("/up"), ask("/down")])).toEqual([true, false]);
});

test("a log is ready when a line matches", async () => {
  const ask = (log) => isReady(env, { log }, "n", { logTail: async () => ["loading", "serving on 80"] }, 1);
  expect(await Promise.all([ask("^serving on \\d+"), ask("^on")])).toEqual([true, false]);
});
