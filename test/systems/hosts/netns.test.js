import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hostsContract } from "../../hosts/contract.js";
import { safetyRules } from "../../hosts/safety.js";
import { drive, expectWholeRun, refusal, sandbox } from "../../hosts/support.js";
import { ROOT } from "../../support/cli.js";
import { findTool, needTools, skipUnless } from "../../support/tools.js";
import { runsSystemFile } from "./system-file.js";

const NETNS = { options: { hosts: "netns" } };

function needNamespaces(context) {
  needTools(context, "unshare", "ip", "iptables", "faketime");
  return NETNS;
}

function needRoot(context) {
  needNamespaces(context);
  skipUnless(context, process.getuid() === 0, "it needs root");
}

describe("the contract on netns hosts", () => hostsContract(needNamespaces));

describe("the contract on local hosts, with libfaketime", () => {
  const sharedFiles = () => readdirSync("/dev/shm").filter((name) => name.includes("faketime"));
  hostsContract(
    (context) => {
      needTools(context, "faketime");
      const before = sharedFiles();
      return { options: { hosts: "local" }, leftovers: () => sharedFiles().filter((name) => !before.includes(name)) };
    },
    ["clock"],
  );
});

describe("a system file", () => runsSystemFile(needNamespaces));

describe("safety", () => safetyRules("netns", needNamespaces));

test("the machine's firewall, routes and links are as before, even during a partition", async (context) => {
  needRoot(context);
  const commands = ["iptables -S", "iptables -t nat -S", "ip route show table all", "ip -brief link", "ip netns list"];
  const look = () =>
    commands.map((line) => line.split(" ")).map(([tool, ...args]) => `${execFileSync(findTool(tool), args)}`);
  const before = look();
  const { hosts, serve } = await drive(NETNS);
  await serve(["a", "b"], { partitions: true });
  await hosts.setCuts([["a", "b"]]);
  expect(await hosts.probe("a", "b")).toBe(false);
  expect(look()).toEqual(before);
  await hosts.tearDown();
  expect(look()).toEqual(before);
});

test("a user who is not root runs all four faults", async (context) => {
  needNamespaces(context);
  const box = sandbox();
  if (process.getuid() !== 0) return expectWholeRun(NETNS, box);

  // The checkout and Node may be in root's home, so that user sees them through private mounts.
  for (const folder of [box.folder, box.temporary]) chmodSync(folder, 0o777);
  mkdirSync(join(box.folder, "package"));
  writeFileSync(join(box.folder, "node"), "");
  const script = `mount --bind "$1" package && mount --bind "$2" node && shift 3 &&
    exec setpriv --reuid 65534 --regid 65534 --clear-groups ./node package/dist/src/cli/main.js "$@"`;
  await expectWholeRun({ ...NETNS, prefix: ["unshare", "--mount", "sh", "-c", script, "sh", ROOT] }, box);
  expect(statSync(join(box.out, "history.jsonl")).uid).toBe(65534);
});

describe.each(["local", "netns"])("a full disk on %s hosts gives one message and exit 3", (hosts) => {
  /** A small file system that only that run sees. */
  const small = (folder) => [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"',
    folder,
  ];
  const options = { hosts, nemesis: "none", timeLimit: 120, rate: 500 };

  test("under the history", async (context) => {
    needRoot(context);
    const box = sandbox();
    mkdirSync(box.out);
    expect(await refusal(options, small(box.out), box)).toMatch(/no space left|disk is full/i);
  });

  test("from the start", async (context) => {
    needRoot(context);
    const box = sandbox();
    const fill = ["sh", "-c", 'head -c 1M /dev/zero >"$TMPDIR/filler" 2>/dev/null; exec "$@"', "sh"];
    expect(await refusal(options, [...small(box.temporary), ...fill], box)).toMatch(/no space left/i);
  });

  test("under the nodes", async (context) => {
    needRoot(context);
    const box = sandbox();
    expect(await refusal(options, small(box.temporary), box)).toMatch(/cannot use its disk.*no space left/is);
  });
});
