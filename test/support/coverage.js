import { takeCoverage } from "node:v8";
import { afterAll } from "vitest";

// Vitest ends its workers with a signal, before they would write their counts.
if (process.env.NODE_V8_COVERAGE) afterAll(() => takeCoverage());
