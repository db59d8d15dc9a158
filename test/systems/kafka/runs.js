import { expect } from "vitest";
import { scratch, weirtest } from "../../support/cli.js";

export const KAFKA_17754 = ["G1a", "lost-write", "torn-transaction"];

export async function runJson(flags, env = {}) {
  const out = scratch();
  const outcome = await weirtest(["run", ...flags, "--out", out, "--json"], { env: { ...process.env, ...env } });
  return { ...outcome, out, result: outcome.stdout ? JSON.parse(outcome.stdout) : { error: outcome.stderr } };
}

export function forbidden(result) {
  expect(result.error).toBeUndefined();
  return Object.keys(result.anomalies).filter((name) => !result.anomalies[name].allowed);
}

export function expectValid({ result, stderr }) {
  expect({ valid: result.valid, forbidden: forbidden(result), reasons: result.reasons }, stderr).toEqual({
    valid: true,
    forbidden: [],
    reasons: [],
  });
}
