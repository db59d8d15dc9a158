import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, ROOT, scratch, start, weirtest } from "./support/cli.js";

const HISTORY = join(ROOT, "test/history/frozen/jepsen.edn");
const QUICK = ["--time-limit", "1", "--nemesis", "none"];
const COMMANDS = {
  run: (out) => ["run", ...QUICK, "--out", out],
  sim: (out) => ["sim", ...QUICK, "--out", out],
  check: (out) => ["check", HISTORY, "--out", out],
  report: (out) => ["report", HISTORY, "--out", join(out, "report.html")],
  suite(out) {
    const file = join(scratch(), "suite.yaml");
    writeFileSync(file, "{version: 1, cases: [{name: a}]}");
    return ["suite", file, "--out", out];
  },
};

function expectRefusal({ code, stderr }, path) {
  expect(stderr.trimEnd().split("\n")).toEqual([expect.stringMatching(/^weirtest: cannot write /)]);
  expect([code, stderr]).toEqual([3, expect.stringContaining(path)]);
}

const onLinux = test.runIf(process.platform === "linux");

onLinux.each(Object.keys(COMMANDS))("%s refuses an --out under /proc", async (name) => {
  expectRefusal(await weirtest(COMMANDS[name]("/proc/nope/x")), "/proc/nope/x");
});

onLinux("a cache under /proc is refused", async () => {
  const script = `import { cached } from ${JSON.stringify(join(ROOT, "dist/src/toolchain/build.js"))};
    await cached("a", [], async () => {}).catch((error) => console.log(error.message));`;
  const env = { ...process.env, WEIRTEST_CACHE: "/proc/nope/x" };
  const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script], { env }).done;
  expect(stdout).toMatch(/cannot write to \/proc\/nope\/x.*set WEIRTEST_CACHE/);
});

test.each(Object.keys(COMMANDS))("%s refuses a read-only --out in one line", async (name) => {
  const out = scratch();
  chmodSync(out, 0o555);
  // Root may write anywhere, until it gives up that right.
  const asUser = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : [];
  const [program, ...args] = [...asUser, process.execPath, BIN, ...COMMANDS[name](out)];
  expectRefusal(await start(program, args).done, out);
});

test("init names the schema only by a path within the project", async () => {
  const cwd = scratch();
  const init = async (file) => {
    await weirtest(["init", file], { cwd });
    return readFileSync(join(cwd, file), "utf8");
  };
  expect(await init("alone.yaml")).not.toContain("$schema");
  for (const folder of ["node_modules", "tests"]) mkdirSync(join(cwd, folder));
  symlinkSync(ROOT, join(cwd, "node_modules/weirtest"));
  expect(await init("tests/system.yaml")).toContain("$schema=../node_modules/weirtest/schemas/system.schema.json\n");
});
