import { spawnSync } from "node:child_process";
import { createHmac } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { quote } from "../../dist/src/env/shell.js";
import { checkPaths } from "../../dist/src/hosts/node-folder.js";
import { clockObjection, firewallObjection } from "../../dist/src/hosts/ssh/guards.js";
import { KnownKeys } from "../../dist/src/hosts/ssh/known-hosts.js";
import { formatTarget, parseTarget } from "../../dist/src/hosts/ssh/target.js";
import { ROOT, scratch, start } from "../support/cli.js";
import { refusal, sandbox } from "./support.js";

test("any word reaches a shell as it is", () => {
  const word = fc.string({ unit: fc.constantFrom(..."'\"\\$`(){}*?;&|<>#~! \n\taé") });
  const words = fc.sample(word, { seed: 1, numRuns: 300 });
  const { stdout } = spawnSync("sh", ["-c", `printf '%s\\0' ${words.map(quote).join(" ")}`], { cwd: scratch() });
  expect(stdout.toString().split("\0")).toEqual([...words, ""]);
});

test("a command's paths stay inside the node's folder, and out of the folders that it is lent", () => {
  const folders = { lib: scratch() };
  for (const path of ["/etc/passwd", "..", "a/../../b", ".", ""]) {
    expect(() => checkPaths({ files: { [path]: "" } })).toThrow("not a path inside");
    expect(() => checkPaths({ logs: [path] })).toThrow("not a path inside");
  }
  for (const path of ["lib", "lib/x", "./lib/x", "a/../lib/x"])
    expect(() => checkPaths({ folders, files: { [path]: "" } })).toThrow("overlaps");
  expect(() => checkPaths({ folders: { lib: join(folders.lib, "none") } })).toThrow("is not a folder");
  expect(() => checkPaths({ folders, files: { "library/x": "", "..x": "" } })).not.toThrow();
});

test("SSH targets are read, and a password in one is not repeated", () => {
  expect(parseTarget("me@N1.example:2222")).toEqual({ user: "me", host: "n1.example", port: 2222 });
  for (const text of ["me@n1", "me@[::1]:23", "me@corp@10.0.0.1"]) expect(formatTarget(parseTarget(text))).toBe(text);
  for (const text of ["me:hunter2@n1", "n1:0", "n1:70000", "me@", "n1;id"])
    expect(() => parseTarget(text)).toThrow(/^each of --ssh-hosts must be \[user@\]host\[:port\]$/);
});

describe("known_hosts", () => {
  const key = Buffer.from("the key");
  const entry = `ssh-ed25519 ${key.toString("base64")}`;
  const salt = Buffer.from("salt");
  const hashed = `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update("n1.lab").digest("base64")}`;

  test.each([
    [`other,N1.lab ${entry} a comment\r`, 22, undefined],
    [`${hashed} ${entry}`, 22, undefined],
    [`n?.* ${entry}`, 22, undefined],
    [`[n1.lab]:2222 ${entry}`, 2222, undefined],
    [`n1.lab ssh-rsa b3RoZXI=\nn1.lab ${entry}`, 22, undefined],
    [`n1.lab ${entry}`, 2222, undefined],
    [`${hashed} ${entry}`, 2222, undefined],
    [`[n1.lab]:2222 ${entry}`, 22, "is not"],
    ["n1.lab ssh-ed25519 b3RoZXI=", 2222, "is not"],
    [`[n1.lab]:2222 ssh-rsa b3RoZXI=\nn1.lab ${entry}`, 2222, "differs from the one"],
    [`n1.lab ${entry}\n@revoked n1.lab ${entry}`, 2222, "is revoked"],
    [`n1xlab,n1.lab.evil,n1 ${entry}`, 22, "is not"],
    [`*.lab,!n1.* ${entry}`, 22, "is not"],
    [`#,n1.lab ${entry}`, 22, "is not"],
    [`@cert-authority * ${entry}`, 22, "is not"],
    ["n1.lab ssh-ed25519 b3RoZXI=", 22, "differs from the one"],
    [`n1.lab ${entry}\n@revoked * ${entry}`, 22, "is revoked"],
  ])("%j, port %i", (text, port, expected) => {
    expect(new KnownKeys(text, { host: "n1.lab", port }).objection(key)?.replace(/^SHA256:\S+ /, "")).toBe(expected);
  });
});

describe("the guards", () => {
  const own = { bootId: "ours", netNamespace: "net:[1]" };
  const machine = (n, facts) => ({
    bootId: `boot-${n}`,
    netNamespace: "net:[1]",
    pidNamespace: "pid:[4026531836]",
    container: "",
    sshConnection: `10.0.0.100 5000 10.0.0.${n} 22`,
    ...facts,
  });

  test.each([
    [{}, undefined],
    [{ bootId: "ours" }, "shares a kernel, and so a clock"],
    [{ container: "/.dockerenv" }, "is a container"],
    [{ pidNamespace: "pid:[4026532200]" }, "is a container"],
    [{ pidNamespace: "" }, "is a container"],
    [{ bootId: "boot-2" }, "another node's machine"],
  ])("the real clock of %j", (facts, words) => {
    expect(clockObjection(machine(1, facts), own, [machine(2)])).toEqual(words && expect.stringContaining(words));
  });

  test.each([
    [{}, undefined],
    [{ bootId: "ours", netNamespace: "net:[2]" }, undefined],
    [{ bootId: "ours" }, "the machine that runs weirtest"],
    [{ bootId: "boot-2" }, "more than one node"],
    [{ sshConnection: "10.0.0.2 5000 10.0.0.1 22" }, "would be cut too"],
    [{ sshConnection: "fd00::9 5000 fd00::1 22" }, "IPv6"],
  ])("the firewall of %j", (facts, words) => {
    expect(firewallObjection(machine(1, facts), own, [machine(2)])).toEqual(words && expect.stringContaining(words));
  });
});

test.each([
  [{ hosts: "ssh" }, /name the machines with --ssh-hosts/],
  [{ sshHosts: "127.0.0.1:1" }, /--ssh-hosts needs --hosts ssh/],
])("%j is refused", async (options, message) => {
  expect(await refusal(options)).toMatch(message);
});

test("without dockerode and ssh2, doctor says what to install", async () => {
  const { folder, env } = sandbox();
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  mkdirSync(join(folder, "node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => !["dockerode", "ssh2"].includes(name)))
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));

  const args = [join(folder, "dist/src/cli/main.js"), "doctor", "--ssh-hosts", "127.0.0.1:1"];
  const { stdout } = await start(process.execPath, args, { env }).done;
  expect(stdout).toMatch(/--hosts local: works/);
  expect(stdout).toMatch(/--hosts docker: no: .*`npm install dockerode`/);
  expect(stdout).toMatch(/--hosts ssh: no: .*`npm install ssh2`/);
});
