import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveJars } from "../../dist/src/toolchain/jars.js";
import { scratch } from "../support/cli.js";

test("without Maven, the error says what to install, and the cache keeps nothing", async () => {
  const cache = scratch();
  vi.stubEnv("WEIRTEST_CACHE", cache).stubEnv("PATH", scratch());
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(resolveJars({ maven: ["a:b:1"] }, () => {})).rejects.toThrow(
    "cannot fetch a:b:1 without mvn; install Maven",
  );
  expect(readdirSync(cache)).toEqual([]);
});
