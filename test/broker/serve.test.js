import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { realEnv } from "../../dist/src/env/real/index.js";
import { reservePorts } from "../../dist/src/hosts/ports.js";
import { scratch, weirtest } from "../support/cli.js";
import { serve } from "../support/serve.js";
import { asker, onTopic } from "../support/sim-broker.js";

test.for(["SIGINT", "SIGTERM"])("serve runs a broker on the given port, and %s leaves nothing", async (signal) => {
  const { first: port, release } = await reservePorts(1);
  onTestFinished(release);
  const folder = scratch();
  const broker = await serve(["--port", String(port)], { env: { ...process.env, TMPDIR: folder } });
  expect(broker.address).toBe(`127.0.0.1:${port}`);
  const ask = asker(realEnv({ folder }), { host: "127.0.0.1", port });
  expect((await ask("Metadata", 8, {})).brokers).toMatchObject([{ port }]);
  const { create, produce } = onTopic(ask);
  await create();
  expect(await produce("x")).toBe(0);

  const second = await weirtest(["serve", "--port", String(port)]);
  expect(second).toMatchObject({ code: 3, stderr: expect.stringContaining(`cannot listen on port ${port}`) });

  expect((await broker.stop(signal)).code).toBe(0);
  await expect(ask("Metadata", 8, {})).rejects.toThrow("ECONNREFUSED");
  const left = readdirSync(folder, { recursive: true, withFileTypes: true });
  expect(left.filter((entry) => entry.isFile() || entry.name.includes("serve"))).toEqual([]);
});
