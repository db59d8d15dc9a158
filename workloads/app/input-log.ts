import type { WholeRecord } from "../../src/clients/client.js";

/** Tells which input a record of an input topic is. Its form is the file's, so it is known only by its bytes. */
export class InputLog {
  /** A file may make the same record of several inputs. */
  private readonly idsByContent = new Map<string, number[]>();
  private readonly idsByPlace = new Map<string, number>();
  private readonly found = new Set<number>();
  private readonly failed = new Set<number>();

  add(lane: number, id: number, record: WholeRecord): void {
    const content = contentOf(lane, record);
    this.idsByContent.set(content, [...(this.idsByContent.get(content) ?? []), id]);
  }

  noteFailed(id: number): void {
    this.failed.add(id);
  }

  /** Undefined for a record that the application wrote there itself, as some do to retry. */
  identify(lane: number, offset: number, record: WholeRecord): number | undefined {
    const place = `${lane}@${offset}`;
    if (this.idsByPlace.has(place)) return this.idsByPlace.get(place);
    const unfound = (this.idsByContent.get(contentOf(lane, record)) ?? []).filter((id) => !this.found.has(id));
    const id = unfound.find((each) => !this.failed.has(each)) ?? unfound[0];
    if (id === undefined) return undefined;
    this.found.add(id);
    this.idsByPlace.set(place, id);
    return id;
  }
}

function contentOf(lane: number, { key, value, headers }: WholeRecord): string {
  const pairs = Object.entries(headers).flatMap(([name, each]) =>
    [each].flat().map((one) => `${name}=${one?.toString("hex")}`),
  );
  return [lane, key?.toString("hex"), ...pairs.sort(), value?.toString("latin1")].join(" ");
}
