import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { hostsContract } from "../../hosts/contract.js";
import { drive, eventually, expectWholeRun, refusal, sandbox } from "../../hosts/support.js";
import { crashRules } from "./crash.js";
import { startDockerLab } from "./docker-lab.js";
import { sharedLab } from "./lab.js";
import { runsSystemFile } from "./system-file.js";

const useLab = sharedLab(startDockerLab);

describe("the contract", () => hostsContract(useLab));

describe("a system file", () => runsSystemFile(useLab));

describe("safety", () => crashRules(useLab, [/removed container weirtest-\w+-a\n/, /removed network weirtest-/]));

test("the built-in broker is valid under all four faults", async (context) => expectWholeRun(await useLab(context)));

test("a node runs as its image's user, on loopback ports, and its container cannot set the clock", async (context) => {
  const lab = await useLab(context);
  const { serve, ask } = await drive(lab);
  await serve(["a"], { partitions: true });
  expect((await ask("a", "about")).uid).toBe(1000);
  const [{ Id, Ports }] = await lab.docker.listContainers();
  expect(Ports.map(({ IP }) => IP)).toEqual(["127.0.0.1"]);
  const { HostConfig } = await lab.docker.getContainer(Id).inspect();
  expect(HostConfig).toMatchObject({ Privileged: false, CapAdd: ["NET_ADMIN"], CapDrop: ["SYS_TIME"] });
});

test("a teardown spares another run, and a container that is removed behind our back ends the run", async (context) => {
  const lab = await useLab(context);
  const runs = [await drive(lab), await drive(lab)];
  await Promise.all(runs.map(({ serve }) => serve(["a"])));
  await runs[0].hosts.tearDown();
  await runs[1].ready("a");

  const [{ Id }] = await lab.docker.listContainers();
  await lab.docker.getContainer(Id).remove({ force: true });
  await eventually(() => runs[1].events.at(-1)?.failed).toMatch(/the container of a/);
  await runs[1].hosts.tearDown();
  expect(await lab.leftovers()).toEqual([]);
});

test("an image's own command runs in its own folder, and an image that lacks a tool is named", async (context) => {
  const lab = await useLab(context);
  const image = "weirtest-lab:bare";
  const changes = ["WORKDIR /etc", 'ENTRYPOINT ["sh", "-c"]', 'CMD ["echo $PWD $NOTE; exit 5"]'];
  await lab.importImage(image, { without: ["iptables", "iptables-restore"], changes });

  const { hosts, events } = await drive({ ...lab, options: { ...lab.options, dockerImage: undefined } });
  await hosts.setUp({ nodes: [{ name: "a", role: "any", ports: [] }] });
  await hosts.start("a", { kind: "command", argv: [], image, env: { NOTE: "hello" } });
  await eventually(() => events).toEqual([{ exited: "a", status: "status 5" }]);
  expect(await hosts.logTail("a", 5)).toEqual(["/etc hello"]);
  await hosts.tearDown();

  const bare = { ...lab.options, dockerImage: image };
  expect(await refusal({ ...bare, nemesis: "partition" }, lab.prefix)).toMatch(/add these to it yourself: iptables/);
  expect(await refusal({ ...bare, nemesis: "none" }, lab.prefix)).toMatch(
    /did not start \(status 127\).*node.*No such file/s,
  );
  expect(await lab.leftovers()).toEqual([]);
});

test("a node that starts in another image keeps its folder, its volume, its address and its log", async (context) => {
  const lab = await useLab(context);
  const images = ["weirtest-lab:v1", "weirtest-lab:v2"];
  for (const image of images) {
    const changes = [`ENV NOTE=${image} PATH=/usr/bin:${dirname(process.execPath)}`, "VOLUME /store"];
    await lab.importImage(image, { more: [process.execPath], changes });
  }
  const { hosts, server, ready, ask } = await drive({ ...lab, options: { ...lab.options, dockerImage: undefined } });
  await hosts.setUp({ nodes: [{ name: "a", role: "any", ports: ["main"] }] });
  for (const image of images) {
    const { argv, ...program } = await server("a", { image });
    await hosts.start("a", { ...program, argv: ["sh", "-c", 'echo $NOTE >>/store/seen; exec "$@"', "sh", ...argv] });
    await ready("a");
    expect((await ask("a", "about")).note).toBe(image);
    if (image === images[0]) expect(await hosts.terminate("a", 20_000)).toBe(true);
  }
  expect([await ask("a", "read", "starts"), await ask("a", "read", "/store/seen")]).toEqual([
    "++",
    `${images.join("\n")}\n`,
  ]);
  expect((await hosts.logTail("a", 9)).filter((line) => line === "err")).toHaveLength(2);
  expect((await lab.docker.listContainers({ all: true })).map(({ Image }) => Image)).toEqual([images[1]]);
  await hosts.tearDown();
  expect([await lab.leftovers(), (await lab.docker.listVolumes()).Volumes]).toEqual([[], []]);
});

test("an image that cannot be pulled gives one message", async (context) => {
  const lab = await useLab(context);
  // A registry on the lab's own loopback, where nothing listens.
  const dockerImage = "127.0.0.1:1/absent";
  expect(await refusal({ ...lab.options, dockerImage }, lab.prefix)).toMatch(`Docker cannot pull ${dockerImage}: `);
  expect(await lab.leftovers()).toEqual([]);
});

test("doctor finds the engine", async (context) => {
  const { dockerSocket } = (await useLab(context)).options;
  const { stdout } = await sandbox().launch(["doctor"], [], { DOCKER_HOST: `unix://${dockerSocket}` }).done;
  expect(stdout).toMatch("--hosts docker: works");
});
