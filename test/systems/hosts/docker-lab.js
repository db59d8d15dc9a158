import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findFaketime } from "../../../dist/src/hosts/tools.js";
import { findTool } from "../../support/tools.js";
import { newLabFolder, startLab } from "./lab.js";

const BASE_IMAGE = "weirtest-lab:base";

const TOOLS = `sh bash env cat chmod date dirname grep id ls mkdir mv rm sed setsid sleep tail tar timeout readlink
  iptables iptables-restore tc ip`.split(/\s+/);

/** A Docker engine with no way to a registry. Its one image is made of this machine's programs, and is not root's. */
export async function startDockerLab() {
  const { default: Docker } = await import("dockerode");
  const lab = await startLab("docker", newLabFolder());
  const socketPath = join(lab.folder, "docker.sock");
  const docker = new Docker({ socketPath, host: undefined, protocol: "http" });
  const finish = (stream) => new Promise((resolve) => stream.on("end", resolve).resume());

  /** `more` are further programs of this machine, `data` are other files, and `changes` are lines of a Dockerfile. */
  async function importImage(name, { without = [], more = [], data = [], changes = [] }) {
    const root = join(lab.folder, "root");
    fillRoot(
      root,
      TOOLS.filter((tool) => !without.includes(tool)),
      more,
      data,
    );
    const tar = spawn("tar", ["-cf", "-", "-C", root, "."], { stdio: ["ignore", "pipe", "inherit"] });
    const [repo, tag] = name.split(":");
    await finish(await docker.importImage(tar.stdout, { repo, tag, changes: changes.join("\n") }));
    rmSync(root, { recursive: true });
  }

  try {
    await importImage(BASE_IMAGE, {
      more: [process.execPath, findFaketime(), ...iptablesPlugins()],
      changes: [`ENV PATH=/usr/bin:${dirname(process.execPath)}`, "USER 1000"],
    });
  } catch (error) {
    await lab.stop();
    throw error;
  }
  return {
    ...lab,
    docker,
    importImage,
    options: { hosts: "docker", dockerSocket: socketPath, dockerImage: BASE_IMAGE },
    async leftovers() {
      const containers = (await docker.listContainers({ all: true })).map(({ Names }) => Names[0]);
      const networks = (await docker.listNetworks()).map(({ Name }) => Name);
      return [...containers, ...networks.filter((name) => !["bridge", "host", "none"].includes(name))];
    },
  };
}

function iptablesPlugins() {
  const folder = join(findFaketime(), "../../xtables");
  return readdirSync(folder)
    .filter((name) => /_(standard|statistic|tcp|udp)\./.test(name))
    .map((name) => join(folder, name));
}

/** The tools go to /usr/bin, and the other files and all the libraries to where they are on this machine. */
function fillRoot(root, tools, more, data) {
  const copy = (from, to = from) => cpSync(from, join(root, to), { dereference: true });
  const programs = tools.map(findTool);
  for (const [i, program] of programs.entries()) copy(program, `usr/bin/${tools[i]}`);
  const linked = execFileSync("ldd", [...programs, ...more], { encoding: "utf8" }).match(/\/\S+(?= \(0x)/g);
  for (const file of new Set([...more, ...data, ...linked])) copy(file);
  symlinkSync("usr/bin", join(root, "bin"));
  for (const folder of ["tmp", "var/tmp", "etc"]) mkdirSync(join(root, folder), { recursive: true });
  execFileSync("chmod", ["1777", join(root, "tmp"), join(root, "var/tmp")]);
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/:/bin/sh\n");
}
