import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { messageOf, UserError } from "../../env/errors.js";

const ROOT = new URL("../../../../", import.meta.url);

export function register(program: Command): void {
  program
    .command("init")
    .description("write a commented system file, to change into your own")
    .argument("[file]", "where to write it", "system.yaml")
    .action(init);
}

function init(file: string): void {
  if (!/\.ya?ml$/.test(file))
    throw new UserError(`init writes YAML, so give a name that ends in .yaml, and not ${file}`);
  const schema = fileURLToPath(new URL("schemas/system.schema.json", ROOT));
  const example = readFileSync(new URL("examples/systems/kafka.yaml", ROOT), "utf8");
  try {
    writeFileSync(
      file,
      example.replace(/\$schema=.*/, () => `$schema=${schema}`),
      { flag: "wx" },
    );
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new UserError(
      exists ? `${file} already exists; give another name` : `cannot write ${file}: ${messageOf(error)}`,
    );
  }
  console.log(`Wrote ${file}, which starts three Kafka nodes as it stands. Run it with: weirtest run --system ${file}`);
}
