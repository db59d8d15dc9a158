// Runs every benchmark in this folder, or those that are named: npm run bench -- harness sim
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";

const here = new URL(".", import.meta.url);
const all = readdirSync(here)
  .filter(
    (file) => file.endsWith(".mjs") && /^export async function run\b/m.test(readFileSync(new URL(file, here), "utf8")),
  )
  .map((file) => file.replace(".mjs", ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;

const unknown = chosen.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}"; choose from ${all.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  // A process each, so that one benchmark's heap and compiled code do not colour the next.
  const script = `import(${JSON.stringify(new URL(`${name}.mjs`, here))}).then(({ run }) => run())`;
  if (spawnSync(process.execPath, ["-e", script], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
