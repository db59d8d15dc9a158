/** The top of `run --help`: a few examples, and then the flags that most people need. `-h` stops there. */

import { type Command, type Option as Flag, Help } from "commander";

const EXAMPLES = [
  ["weirtest run", "the built-in broker, under faults"],
  ["weirtest run --bug lazy-fsync", "watch it catch a known bug"],
  ["weirtest run --app app.mjs", "your service (see init --app)"],
  ["weirtest run --system kafka", "three Apache Kafka nodes"],
  ["weirtest run --system system.yaml", "your broker (see init)"],
  ["weirtest run --nemesis kill,pause", "only these faults"],
];

const COMMON = ["--app", "--system", "--workload", "--nemesis", "--time-limit", "--seed", "--out"];
const COMMON_HEADING = "Most used:";

export function leadWithBasics(command: Command, args: readonly string[]): void {
  const isBrief = args.includes("-h");
  const isCommon = (flag: Flag) => COMMON.includes(flag.long ?? "");
  const common = COMMON.flatMap((name) => command.options.filter(({ long }) => long === name));
  for (const flag of common) flag.helpGroup(COMMON_HEADING);
  const width = Math.max(...EXAMPLES.map(([line]) => line.length));
  const examples = EXAMPLES.map(([line, meaning]) => `  ${line.padEnd(width)}  # ${meaning}`);
  const usual = new Help();
  command
    .helpOption("-h, --help", "-h shows the most used flags, and --help all of them")
    .configureHelp({
      commandDescription: (each) => [each.description(), "", "Examples:", ...examples].join("\n"),
      // It would lose the examples' indentation.
      boxWrap: (text, room) => (text.includes("\nExamples:") ? text : usual.boxWrap(text, room)),
      visibleOptions: (each) => [
        ...common,
        ...(isBrief ? [] : usual.visibleOptions(each).filter((flag) => !isCommon(flag))),
      ],
      groupItems: (_, visible, groupOf) => usual.groupItems(visible, visible, groupOf),
    })
    .addHelpText("after", isBrief ? "\nweirtest run --help lists every flag." : "");
}
