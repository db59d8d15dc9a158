import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kafkaDefinition } from "../../../dist/src/systems/kafka.js";
import { cacheFolder } from "../../../dist/src/toolchain/build.js";
import { resolveJars } from "../../../dist/src/toolchain/jars.js";
import { JAVA_IMAGE, KAFKA_VERSION } from "../../../dist/src/toolchain/java.js";
import { flagsOf, sandbox } from "../../hosts/support.js";
import { findTool, needTools } from "../../support/tools.js";
import { startDockerLab } from "../hosts/docker-lab.js";
import { sharedLab } from "../hosts/lab.js";
import { expectValid } from "./runs.js";

const OLD_VERSION = "3.9.1";
const useLab = sharedLab(startDockerLab);

/** This machine's Java, under the name that --system kafka asks for. */
async function importJava(lab) {
  const java = realpathSync(findTool("java"));
  const home = join(java, "../..");
  const data = ["lib", "conf"]
    .flatMap((folder) => readdirSync(join(home, folder), { recursive: true }).map((name) => join(home, folder, name)))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  const libraries = data.filter((file) => /\/lib(jvm|zip)\.so$/.test(file));
  const changes = [`ENV PATH=/usr/bin:${home}/bin`, "USER 1000"];
  await lab.importImage(JAVA_IMAGE, { more: [java, ...libraries], data, changes });
}

// An upgrade is a rolling restart, and a spare joins before a broker leaves, so those two faults need no turn here.
test("Kafka in containers loses nothing through an upgrade, moved replicas and leaders, and a broker's leaving", {
  timeout: 1_200_000,
}, async (context) => {
  needTools(context, "java", "mvn");
  const lab = await useLab(context);
  // The lab has no way to Maven's repository.
  for (const version of [OLD_VERSION, KAFKA_VERSION])
    await resolveJars(kafkaDefinition({ version }).roles.broker.jars, () => {});
  await importJava(lab);

  const box = sandbox();
  const flags = flagsOf({
    ...lab.options,
    dockerImage: undefined,
    system: "kafka",
    kafkaVersion: OLD_VERSION,
    upgradeTo: KAFKA_VERSION,
    nemesis: "upgrade,reassign,elect,leave",
    seed: 362079,
    timeLimit: 8,
    rate: 10,
    concurrency: 2,
    out: box.out,
    json: true,
  });
  const { stdout, stderr } = await box.launch(["run", ...flags], lab.prefix, { WEIRTEST_CACHE: cacheFolder() }).done;
  expectValid({ result: stdout ? JSON.parse(stdout) : { error: stderr }, stderr });

  const read = (name) => readFileSync(join(box.out, name), "utf8");
  const events = read("history.jsonl").trimEnd().split("\n").map(JSON.parse);
  const proofOf = (fault) => events.find(({ f, proof }) => f === `start-${fault}` && proof).proof;
  for (const node of ["broker1", "broker2", "broker3"]) {
    const versions = read(`logs/${node}.log`).match(/(?<=Kafka version: )\S+/g);
    expect([...new Set(versions)]).toEqual([OLD_VERSION, KAFKA_VERSION]);
  }
  expect(proofOf("upgrade")).toMatch(/metadata.version went from 21 to \d+; transaction.version went from 0 to 2/);
  expect(proofOf("leave")).toMatch(/^spare joined in its place; broker\d handed over \d+ partitions/);
  expect(read("logs/spare.log")).toContain("Transition from SHUTTING_DOWN to SHUTDOWN");
  expect(stderr).not.toContain("could not");
  for (const text of ["upgrade broker1, then", "reassign the", "elect other leaders", "leaves the cluster"])
    expect(read("report.html")).toContain(text);
  expect(await lab.leftovers()).toEqual([]);
});
