// Checks the direction of imports against the table in docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const INTERFACES = {
  client: "src/clients/client.js",
  hosts: "src/hosts/hosts.js",
  system: "src/systems/system.js",
};

/** What each part may import besides itself. "type " allows only `import type`. */
const MAY_IMPORT = {
  "src/env/": [],
  "src/history/": ["src/env/"],
  "src/wire/": ["src/env/"],
  "src/storage/": ["src/env/", "src/wire/crc32c.js"],
  "src/clients/": ["src/env/", "src/wire/"],
  "src/broker/": ["src/env/", "src/wire/", "src/storage/"],
  "src/engine/": ["src/env/", "src/wire/", "src/clients/"],
  "src/hosts/": ["src/env/", "src/wire/"],
  "src/systems/": ["src/env/", "src/wire/", "src/hosts/", "type src/broker/config.js", "type src/engine/"],
  "src/harness/": ["src/env/", "src/history/", "src/wire/", ...Object.values(INTERFACES)],
  "checkers/": ["src/history/", "src/env/errors.js"],
  "reports/": ["src/history/", "src/env/errors.js", "src/env/shell.js", "checkers/"],
  "workloads/": ["src/env/", "src/history/event.js", "src/harness/", INTERFACES.client, "checkers/"],
  "nemesis/": ["src/env/", "src/wire/", "src/history/event.js", "src/harness/", INTERFACES.hosts, INTERFACES.system],
  "src/core/": ["src/env/", "src/history/", "checkers/", "reports/"],
  "src/cli/": [""],
  "src/index.ts": [""],
};

/** Code that also runs in the simulator, where one real timer or unseeded number would break replay. */
const SIMULATED =
  /^(src\/(broker|engine|harness|wire|storage|clients\/kafkajs|env\/sim)|workloads|nemesis)\/|^src\/(env\/(scope|wait|status|random)|history\/writer|hosts\/sim)\.ts/;
const REAL_WORLD =
  /(?<![\w."])(set(Timeout|Interval|Immediate)\(|Date\.now|new Date\(\)|Math\.random|performance\.now|process\.(hrtime|nextTick|pid))|"node:(fs|net|tls|crypto|child_process|timers)[/"]/;
const EXEMPT = {
  "src/env/sim/scheduler.ts": "it lets promises settle between tasks",
  "src/clients/kafkajs/loader.ts": "it reads kafkajs's source",
};

const problems = [];
const files = ["src", "workloads", "checkers", "nemesis", "reports"].flatMap((root) =>
  readdirSync(root, { recursive: true })
    .map((name) => `${root}/${name.replaceAll("\\", "/")}`)
    .filter((name) => name.endsWith(".ts")),
);

for (const file of files) {
  const source = readFileSync(file, "utf8");
  const part = Object.keys(MAY_IMPORT).find((prefix) => file.startsWith(prefix));
  if (!part) {
    problems.push(`${file} is in no part of the table`);
    continue;
  }
  const imports = source.matchAll(/(?:\b(?:import|export) (type )?[^";]*?\bfrom |\bimport ?\(?)"(\.[^"]*)"/g);
  for (const [, typeOnly, specifier] of imports) {
    const target = posix.join(posix.dirname(file), specifier);
    const allowed = [part, ...MAY_IMPORT[part]].some(
      (prefix) => target.startsWith(prefix) || (typeOnly && `type ${target}`.startsWith(prefix)),
    );
    if (!allowed) problems.push(`${file} may not import ${target}`);
  }
  const leak = SIMULATED.test(file) && !EXEMPT[file] && REAL_WORLD.exec(source);
  if (leak) problems.push(`${file} uses ${leak[0]}; take time, randomness, sockets and files from its Env`);
}

console.log(problems.length > 0 ? problems.join("\n") : `The imports of ${files.length} files are in order.`);
process.exitCode = problems.length > 0 ? 1 : 0;
