import type { Fill } from "./command.js";
import { commandOf } from "./command.js";
import type { Role } from "./schema.js";

/** The role as it is after its upgrade. Variables, files and folders are added to its own; the rest replaces. */
export function upgraded(role: Role): Role {
  const { command = role.command, image = role.image, jars = role.jars, env, files, folders } = role.upgrade ?? {};
  return {
    ...role,
    command,
    image,
    jars,
    env: { ...role.env, ...env },
    files: { ...role.files, ...files },
    folders: { ...role.folders, ...folders },
  };
}

/** The fields that the upgrade really changes, once their placeholders are filled. */
export function changesOf(role: Role, fill: Fill): string[] {
  const [before, after] = [role, upgraded(role)].map((version): Record<string, string> => {
    const { argv, env, files } = commandOf(version, fill);
    const { image = "", folders, jars = {} } = version;
    const equipment = Object.entries({ image, folders, jars }).map(([key, value]) => [
      key,
      fill(key, JSON.stringify(value)),
    ]);
    const rest = Object.entries({ command: argv, env, files }).map(([key, value]) => [key, JSON.stringify(value)]);
    return Object.fromEntries([...rest, ...equipment]);
  });
  return Object.keys(after).filter((field) => before[field] !== after[field]);
}
