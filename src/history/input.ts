import { closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import { Readable } from "node:stream";
import { Damage } from "./datum.js";
import { adviceOn, ForeignFile, SIGNATURE_BYTES } from "./foreign.js";
import { readAt, Spool } from "./spool.js";

export const STANDARD_INPUT = "-";
const CHUNK_BYTES = 2 ** 20;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A history's text as UTF-8, however it was stored. */
export interface Input {
  /** Each chunk is valid only until the next is asked for. */
  readonly chunks: Chunks;
  /** Present if the text is a plain file, which another thread can read too. */
  readonly file?: { readonly fd: number; readonly size: number };
  /** Fetches again some of the bytes that `chunks` has yielded. */
  read(position: number, length: number): Buffer;
  close(): void;
}

/** `replay: false` promises that `read` will not be called, which spares a pipe or a gzip file its spool. */
export function openInput(path: string, { replay }: { replay: boolean }): Input {
  if (path === STANDARD_INPUT) return decoded(process.stdin, replay);
  const fd = openSync(path, "r");
  const status = fstatSync(fd);
  if (!status.isFile() || !isPlain(readAt(fd, 0, SIGNATURE_BYTES))) {
    return decoded(createReadStream("", { fd, highWaterMark: CHUNK_BYTES }), replay);
  }
  return {
    chunks: fileChunks(fd),
    file: { fd, size: status.size },
    read: (position, length) => readAt(fd, position, length),
    close: () => closeSync(fd),
  };
}

export function* fileChunks(fd: number): Iterable<Uint8Array> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; ; ) {
    const length = readSync(fd, chunk, 0, chunk.length, position);
    if (length === 0) return;
    position += length;
    yield chunk.subarray(0, length);
  }
}

function decoded(stream: Readable, replay: boolean): Input {
  const spool = new Spool();
  async function* chunks(): AsyncIterable<Uint8Array> {
    for await (const chunk of decode(stream, true)) {
      if (replay) spool.append(chunk);
      yield chunk;
    }
  }
  return {
    chunks: chunks(),
    read: (position, length) => spool.read(position, length),
    close() {
      stream.destroy();
      spool.close();
    },
  };
}

function isPlain(start: Buffer): boolean {
  return encodingOf(start) === "plain" && adviceOn(start) === undefined;
}

function encodingOf(start: Uint8Array): "plain" | "gzip" | "marked-utf-8" | "utf-16le" | "utf-16be" {
  const [a, b, c, d] = start;
  if (a === 0x1f && b === 0x8b) return "gzip";
  if (a === 0xef && b === 0xbb && c === 0xbf) return "marked-utf-8";
  if ((a === 0xff && b === 0xfe) || (a > 0 && b === 0 && c > 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b > 0 && c === 0 && d > 0)) return "utf-16be";
  return "plain";
}

async function* decode(source: AsyncIterable<Uint8Array>, mayBeCompressed: boolean): AsyncIterable<Uint8Array> {
  const rest = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < SIGNATURE_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  const encoding = encodingOf(start);
  const advice = encoding === "gzip" ? undefined : adviceOn(start);
  if (advice) throw new ForeignFile(advice);
  async function* whole(): AsyncIterable<Uint8Array> {
    yield encoding === "marked-utf-8" ? start.subarray(3) : start;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  if (encoding === "gzip" && mayBeCompressed) yield* decode(gunzip(whole()), false);
  else if (encoding === "utf-16le" || encoding === "utf-16be") yield* fromUtf16(whole(), encoding);
  else yield* whole();
}

async function* gunzip(source: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const { createGunzip } = await import("node:zlib");
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES });
  Readable.from(source)
    .on("error", (error) => inflater.destroy(error))
    .pipe(inflater);
  try {
    yield* inflater;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith("Z_") ? new Damage(`the gzip data is damaged at or after this line (${message})`) : error;
  }
}

async function* fromUtf16(source: AsyncIterable<Uint8Array>, encoding: string): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of source) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
