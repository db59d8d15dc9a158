import { Option } from "commander";

/** Each value is one path, which may hold commas and spaces. */
export function pluginFlag(): Option {
  return new Option("--plugin <file>", "load a plug-in; may be repeated").argParser((file, earlier: string[] = []) => [
    ...earlier,
    file,
  ]);
}
