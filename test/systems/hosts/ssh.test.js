import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { hostsContract } from "../../hosts/contract.js";
import { drive, eventually, expectWholeRun, flagsOf, refusal, sandbox } from "../../hosts/support.js";
import { start } from "../../support/cli.js";
import { crashRules } from "./crash.js";
import { sharedLab } from "./lab.js";
import { MACHINES, PASSPHRASE, startSshLab } from "./ssh-lab.js";
import { runsSystemFile } from "./system-file.js";

const useLab = sharedLab(startSshLab);
const ONE_NODE = { nodes: [{ name: "a", role: "any", ports: ["main"] }] };

const changed = (lab, options) => ({ ...lab, options: { ...lab.options, ...options } });

describe("the contract", () => hostsContract(useLab));

describe("a system file", () => runsSystemFile(useLab));

describe("safety", () =>
  crashRules(useLab, [/removed the chain WEIRTEST-\w+ on tester@10.78.0.2/, /stopped the node/]));

test("the built-in broker is valid under all four faults, and no secret reaches the run directory", async (context) => {
  const lab = await useLab(context);
  const box = sandbox();
  box.env.WEIRTEST_SSH_PASSPHRASE = PASSPHRASE;
  await expectWholeRun(changed(lab, { sshKey: lab.path("locked") }), box);
  for (const entry of readdirSync(box.out, { recursive: true, withFileTypes: true }).filter((it) => it.isFile())) {
    expect(readFileSync(join(entry.parentPath, entry.name), "utf8")).not.toMatch(
      new RegExp(`${PASSPHRASE}|PRIVATE KEY`),
    );
  }
});

test("it logs in through an agent, and asks for the kind of host key that a hashed known_hosts has", async (context) => {
  const lab = await useLab(context);
  const box = sandbox();
  const [sshAgent, sshKnownHosts] = ["agent.sock", "known"].map((name) => join(box.folder, name));
  start("ssh-agent", ["-D", "-a", sshAgent], { env: box.env });
  await eventually(() => existsSync(sshAgent)).toBe(true);
  execFileSync("ssh-add", ["-q", lab.path("key")], { env: { ...box.env, SSH_AUTH_SOCK: sshAgent } });
  writeFileSync(sshKnownHosts, `${MACHINES[0]} ${readFileSync(lab.path("host-ecdsa.pub"))}`);
  execFileSync("ssh-keygen", ["-H", "-f", sshKnownHosts], { stdio: "ignore" });

  const { serve, ask } = await drive(changed(lab, { sshKey: undefined, sshAgent, sshKnownHosts }), box);
  await serve(["a"]);
  expect((await ask("a", "about")).uid, "a node never runs under sudo").toBe(61001);
});

test("the system's known hosts count, where the user has none", async (context) => {
  const lab = await useLab(context);
  const script = 'mount -t tmpfs tmpfs /etc/ssh && cp "$0" /etc/ssh/ssh_known_hosts && exec "$@"';
  const prefix = [...lab.prefix, "unshare", "--mount", "sh", "-c", script, lab.path("known")];
  const { serve, ask } = await drive({ ...changed(lab, { sshKnownHosts: undefined }), prefix });
  await serve(["a"]);
  expect((await ask("a", "about")).uid).toBe(61001);
});

test("what cannot or must not be done is refused before anything is changed", async (context) => {
  const lab = await useLab(context);
  const known = (name, text) => {
    writeFileSync(lab.path(name), text);
    return { sshKnownHosts: lab.path(name) };
  };
  const two = { nodes: ["a", "b"].map((name) => ({ name, role: "any", ports: [] })), partitions: true };
  const cases = [
    [known("empty", ""), ONE_NODE, /its host key SHA256:\S+ is not in/],
    [
      known("wrong", `* ${readFileSync(lab.path("stranger.pub"))}`),
      ONE_NODE,
      /its host key \S+ differs from the one in/,
    ],
    [{ sshKey: lab.path("stranger") }, ONE_NODE, /accepts none of our keys/],
    [{ sshKey: undefined, sshAgent: lab.path("no-agent") }, ONE_NODE, /accepts none of our keys \(the agent at/],
    [{ sshKey: lab.path("locked") }, ONE_NODE, /set WEIRTEST_SSH_PASSPHRASE/],
    [{ sshHosts: [`tester@${MACHINES[0]}:23`] }, ONE_NODE, /cannot log in to .*ECONNREFUSED/],
    [{ basePort: 22 }, ONE_NODE, /port 22 on \S+ is already in use/],
    [{ sshHosts: MACHINES.map((address) => `guest@${address}`) }, two, /cannot use iptables .* password is required/],
    [{ sshHosts: [`tester@${MACHINES[0]}`] }, two, /refusing to partition .* more than one node/],
    [{ sshHosts: ["tester@127.0.0.1"] }, two, /refusing to partition .* the machine that runs weirtest/],
  ];
  for (const [options, request, message] of cases) {
    const { hosts, box } = await drive(changed(lab, options));
    const error = await hosts.setUp(request).catch((caught) => caught.message);
    expect([error, box.workspaces()]).toEqual([expect.stringMatching(message), []]);
    expect(error).toMatch(/^UserError/);
    await hosts.tearDown();
  }
  await eventually(lab.leftovers).toEqual([]);
});

test("the real clock of a machine that shares our kernel is refused", async (context) => {
  const { options, prefix } = await useLab(context);
  const message = await refusal({ ...options, sshRealClock: true, nemesis: "clock" }, prefix);
  expect(message).toMatch(/^refusing to set the clock of tester@\S+ it shares a kernel/);
});

test("nodes share a machine, and need no sudo, when nothing is to be partitioned", async (context) => {
  const { serve, ask, hosts } = await drive(changed(await useLab(context), { sshHosts: [`guest@${MACHINES[0]}`] }));
  await serve(["a", "b"], { clockSkew: true });
  expect(await ask("a", "reach", await hosts.address("a", "b", "main"))).toBe(true);
});

test("a node outlives a broken connection, and the machine's own rules outlive the run", async (context) => {
  const lab = await useLab(context);
  const iptables = (args) => lab.inside(`ip netns exec m1 iptables ${args}`);
  iptables("-A INPUT -p udp --dport 7 -j DROP");
  const before = iptables("-S");
  const { serve, ask, hosts, events } = await drive(changed(lab, { sshHosts: MACHINES.map((it) => `root@${it}`) }));
  await serve(["a", "b"], { partitions: true });
  const logins = () => readFileSync(lab.path(`sshd-${MACHINES[0]}.log`), "utf8").match(/Accepted publickey/g).length;
  const loginsBefore = logins();

  const reset = "INPUT -p tcp --dport 22 -j REJECT --reject-with tcp-reset";
  iptables(`-I ${reset}`);
  const cutting = hosts.setCuts([["b", "a"]]);
  await eventually(() => Number(/(\d+) .*REJECT/.exec(iptables("-vnxL INPUT"))[1])).toBeGreaterThan(2);
  iptables(`-D ${reset}`);
  await cutting;
  expect([await hosts.probe("b", "a"), await hosts.state("a"), logins()]).toEqual([false, "running", loginsBefore + 1]);

  expect(await ask("a", "read", "starts")).toBe("+");
  await ask("a", "exit", 9);
  await eventually(() => events).toEqual([{ exited: "a", status: "status 9" }]);
  await hosts.tearDown();
  expect(iptables("-S")).toBe(before);
});

test("doctor says which faults work on the machines", async (context) => {
  const { options, prefix } = await useLab(context);
  const flags = flagsOf({ ...options, hosts: undefined, sshHosts: `guest@${MACHINES[0]}` });
  const [, ofSsh] = (await sandbox().launch(["doctor", ...flags], prefix).done).stdout.split("--hosts ssh: works");
  expect(ofSsh).toMatch(/clock +works/);
  for (const fault of [" partition", "client-partition", "packet-loss"])
    expect(ofSsh).toMatch(new RegExp(`${fault} +no: .*sudo`));
});

test("a machine's own traffic control is left alone", async (context) => {
  const lab = await useLab(context);
  lab.inside("tc -netns m2 qdisc add dev eth0 root handle 5: tbf rate 1gbit burst 1mb latency 1s");
  onTestFinished(() => void lab.inside("tc -netns m2 qdisc del dev eth0 root"));
  const message = await refusal({ ...lab.options, nemesis: "narrow-link" }, lab.prefix);
  expect(message).toContain("tester@10.78.0.2: eth0 has traffic control of its own (qdisc tbf 5:");
});
