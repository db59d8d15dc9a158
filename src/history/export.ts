import { type Fields, toJsonText } from "./datum.js";
import { toEdnOperation } from "./edn-writer.js";
import { selectForJepsen } from "./for-jepsen.js";
import { readHistory } from "./read.js";
import { TimelineBuilder } from "./timeline.js";

export const EXPORT_FORMATS = ["edn", "jsonl"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** Writes a history again, one event a line. Resolves with the line at which it was cut off, if it was. */
export async function exportHistory(
  path: string,
  format: ExportFormat,
  write: (text: string) => Promise<void>,
  hasKafkaShape: (workload: string) => boolean,
): Promise<number | undefined> {
  let text = "";
  let index = 0;
  const flush = async () => {
    const ready = text;
    text = "";
    await write(ready);
  };
  const { archive } = await readHistory(
    path,
    (header) => {
      // Jepsen would take a header for an operation.
      if (header !== undefined && format === "jsonl") text += `${JSON.stringify(header)}\n`;
      // Pairing the events makes a damaged history fail here, rather than in the next tool.
      const timeline = new TimelineBuilder();
      const select = header && hasKafkaShape(header.workload) ? selectForJepsen() : (event: Fields) => [event];
      return {
        add(event, line) {
          timeline.add(event, line);
          if (format === "jsonl") text += `${toJsonText(event)}\n`;
          else for (const kept of select(event)) text += `${toEdnOperation(kept, index++)}\n`;
        },
      };
    },
    { replay: false, pause: flush },
  );
  archive.close();
  await flush();
  return archive.cutOffLine;
}
