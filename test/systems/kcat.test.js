import { expect, onTestFinished, test } from "vitest";
import { realEnv } from "../../dist/src/env/real/index.js";
import { Cluster } from "../../dist/src/harness/cluster.js";
import { LocalHosts } from "../../dist/src/hosts/local.js";
import { builtinSystem } from "../../dist/src/systems/builtin.js";
import { scratch, start } from "../support/cli.js";
import { asker, exchange, onTopic } from "../support/sim-broker.js";
import { needTools } from "../support/tools.js";

test("kcat, with CRC checks on, produces to the broker and consumes from it", async (context) => {
  needTools(context, "kcat");
  const folder = scratch();
  const env = realEnv({ folder });
  const troubles = [];
  const note = (trouble) => troubles.push(trouble);
  const cluster = new Cluster(env, builtinSystem({ agents: 2, transactionVersion: 2 }), new LocalHosts(folder), {
    onExit: note,
    onFailure: note,
  });
  onTestFinished(() => cluster.stop());
  await cluster.start({ partitions: false, clockSkew: false });
  const [{ address }] = cluster.entryPoints();

  async function kcat(args, input) {
    const { code, stdout, stderr } = await start(
      "kcat",
      ["-b", `${address.host}:${address.port}`, "-X", "check.crcs=true", ...args],
      { input },
    ).done;
    expect(code, stderr).toBe(0);
    return stdout.trim().split("\n");
  }

  const topic = onTopic(asker(env, address));
  await topic.create();
  await kcat(["-P", "-t", "t", "-X", "enable.idempotence=true"], "plain\n");
  await kcat(["-P", "-t", "t", "-z", "gzip"], `${"z".repeat(500)}\n`);
  await kcat(["-P", "-t", "t", "-X", "transactional.id=kcat"], "committed\n");
  const producer = await topic.init("aborter");
  await topic.add(producer);
  await topic.produce("aborted", producer, 0);
  await topic.end(producer, false);
  await expect(exchange(env, address, Buffer.from("GET / HTTP/1.1\r\n\r\n"))).rejects.toThrow("closed");
  await kcat(["-P", "-t", "t"], "last\n");

  const visible = ["0 plain", `1 ${"z".repeat(500)}`, "2 committed", "6 last"];
  const format = ["-e", "-f", "%o %s\\n"];
  expect(await kcat(["-C", "-t", "t", ...format])).toEqual(visible);
  expect(await kcat(["-C", "-t", "t", "-X", "isolation.level=read_uncommitted", ...format])).toEqual(
    visible.toSpliced(3, 0, "4 aborted"),
  );
  expect(await kcat(["-G", "g", "-X", "auto.offset.reset=earliest", ...format, "t"])).toEqual(visible);
  expect((await topic.committed()).offset).toBe(7);
  expect(troubles).toEqual([]);
});
