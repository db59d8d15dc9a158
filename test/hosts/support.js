import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { BIN, scratch, start } from "../support/cli.js";

const SERVER = readFileSync(new URL("server.cjs", import.meta.url), "utf8");

/** `await eventually(() => ...).toBe(...)`, with room for a busy machine. */
export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });

/**
 * A folder for one test's runs. Their environment names no real Docker engine, SSH agent or home, and has a
 * temporary folder of its own, so that `clean` sees no other test's runs.
 */
export function sandbox() {
  const folder = scratch();
  const temporary = join(folder, "tmp");
  mkdirSync(temporary);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: temporary,
    DOCKER_HOST: `unix://${folder}/no-docker.sock`,
    SSH_AUTH_SOCK: `${folder}/no-agent.sock`,
  };
  const out = join(folder, "out");
  const launch = (args, prefix = [], variables = {}) => {
    const [command, ...rest] = [...prefix, process.execPath, BIN, ...args];
    return start(command, rest, { env: { ...env, ...variables }, cwd: folder });
  };
  return { folder, temporary, out, env, launch, workspaces: () => readdirSync(temporary) };
}

/** The command line for values such as `{ sshKey: "k" }`. */
export function flagsOf(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === undefined ? [] : value === true ? [flag] : [flag, String(value)];
  });
}

/** Hosts in a process of their own. `hosts.anyMethod(...)` is a call to them; `events` fills with what they report. */
export async function drive({ options, prefix = [] }, box = sandbox()) {
  mkdirSync(box.out, { recursive: true });
  const driver = fileURLToPath(new URL("driver.mjs", import.meta.url));
  const [command, ...args] = [...prefix, process.execPath, driver, JSON.stringify([options, box.out])];
  const child = spawn(command, args, { env: box.env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  await once(child, "message");

  const events = [];
  const calls = [];
  child.on("message", ({ event, id, result, error }) => {
    if (event) events.push(event);
    else if (error) calls[id].reject(new Error(error));
    else calls[id].resolve(result);
  });
  const call = (name, ...args) =>
    new Promise((resolve, reject) => child.send({ id: calls.push({ resolve, reject }) - 1, name, args }));
  const hosts = new Proxy({}, { get: (_, name) => call.bind(null, name) });
  onTestFinished(async () => {
    if (child.connected) await hosts.tearDown();
    child.kill("SIGKILL");
  }, 120_000);

  async function ask(node, ...request) {
    return JSON.parse(await hosts.exchange(await hosts.address("clients", node, "main"), JSON.stringify(request)));
  }

  /** The program of a server.cjs. It runs under a script, so that signals must reach a whole process group. */
  async function server(node, { args = [], files, ...more } = {}) {
    const { host, port } = await hosts.listenAddress(node, "main");
    const script = '#!/bin/sh\nnode server.cjs "$@"\nexit $?\n';
    const argv = ["./bin/start", host, String(port), ...args];
    return { kind: "command", argv, files: { "server.cjs": SERVER, "bin/start": script, ...files }, ...more };
  }

  const ready = (node) => eventually(() => ask(node, "now")).toBeTypeOf("number");

  /** Sets the hosts up with a server on each node, and waits until all answer. */
  async function serve(names, needs = {}, extras = {}) {
    await hosts.setUp({ nodes: names.map((name) => ({ name, role: "any", ports: ["main"] })), ...needs });
    await Promise.all(names.map(async (node) => hosts.start(node, await server(node, extras))));
    for (const node of names) await ready(node);
  }

  return { box, child, exited, hosts, events, ask, server, ready, serve };
}

/** Starts a run that must fail with exit 3 and leave nothing, and returns its one message. */
export async function refusal(options, prefix = [], box = sandbox()) {
  const { code, stderr } = await box.launch(["run", ...flagsOf(options), "--out", box.out], prefix).done;
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.not.stringMatching(/internal error/) });
  const [, ...messages] = stderr.split(/^weirtest: /m);
  expect(messages).toHaveLength(1);
  await eventually(box.workspaces).toEqual([]);
  return messages[0];
}

/** Runs the built-in broker under all four faults. Each must prove itself, and the verdict must be valid. */
export async function expectWholeRun({ options, prefix, leftovers = () => [] }, box = sandbox()) {
  const flags = flagsOf({ ...options, nemesis: "pause,kill,clock,partition", timeLimit: 12, rate: 40, out: box.out });
  const { code, stdout, stderr } = await box.launch(["run", ...flags], prefix).done;
  expect(code, stderr + stdout).toBe(0);

  const lines = readFileSync(join(box.out, "history.jsonl"), "utf8").split("\n").slice(1, -1);
  const proven = lines.map((line) => JSON.parse(line)).filter(({ proof }) => proof);
  expect(new Set(proven.map(({ value }) => value.fault))).toEqual(new Set(["pause", "kill", "clock", "partition"]));
  expect(readdirSync(join(box.out, "logs"))).toEqual(["agent1.log", "agent2.log", "coordinator.log", "store.log"]);
  expect(readFileSync(join(box.out, "logs/coordinator.log"), "utf8")).not.toBe("");
  expect([box.workspaces(), await leftovers()]).toEqual([[], []]);
}
