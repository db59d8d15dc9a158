import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));

rmSync("dist", { recursive: true, force: true });
try {
  execFileSync(process.execPath, [join(typescript, "bin/tsc")], { stdio: "inherit" });
} catch {
  process.exit(1);
}
chmodSync("dist/src/cli/main.js", 0o755);
for (const sheet of ["page.css", "charts.css"]) cpSync(`reports/browser/${sheet}`, `dist/reports/browser/${sheet}`);
