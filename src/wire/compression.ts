import { createRequire } from "node:module";
import { unzipSync } from "node:zlib";

/** Kafka's four codecs. None is asynchronous, which the simulator could not replay, and each loads on first use. */

interface Libraries {
  snappyjs: { uncompress(block: Uint8Array): Uint8Array };
  lz4js: { decompressBlock(from: Uint8Array, to: Uint8Array, start: number, length: number, toStart: number): number };
  fzstd: { decompress(frames: Uint8Array): Uint8Array };
}

const library: <Name extends keyof Libraries>(name: Name) => Libraries[Name] = createRequire(import.meta.url);

/** By the number that a batch's attributes give them. */
export const CODECS: Readonly<Record<number, { name: string; decompress(bytes: Buffer): Buffer }>> = {
  1: { name: "gzip", decompress: (bytes) => unzipSync(bytes) },
  2: { name: "Snappy", decompress: fromSnappy },
  3: { name: "LZ4", decompress: fromLz4 },
  4: { name: "zstd", decompress: (bytes) => Buffer.from(library("fzstd").decompress(bytes)) },
};

const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

/** Java writes blocks in xerial's framing. librdkafka and franz-go write one bare block. */
function fromSnappy(bytes: Buffer): Buffer {
  const { uncompress } = library("snappyjs");
  const isHeaderAt = (at: number): boolean => XERIAL_MAGIC.equals(bytes.subarray(at, at + XERIAL_MAGIC.length));
  if (!isHeaderAt(0)) return Buffer.from(uncompress(bytes));
  const blocks: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; ) {
    if (isHeaderAt(at)) {
      at += XERIAL_HEADER_BYTES;
    } else {
      const end = at + 4 + bytes.readUInt32BE(at);
      blocks.push(uncompress(bytes.subarray(at + 4, end)));
      at = end;
    }
  }
  return Buffer.concat(blocks);
}

const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAG = { blockChecksums: 0x10, contentSize: 0x08, contentChecksum: 0x04, dictionary: 0x01 };
const LZ4_STORED = 0x8000_0000;
/** No byte of a block stands for more than this many. */
const LZ4_BEST_RATIO = 255;

/** lz4js's own reader of frames looks for a block's checksum before the block, so it gets only the blocks. */
function fromLz4(bytes: Buffer): Buffer {
  const blocks = lz4Blocks(bytes);
  // One buffer for all, since a block may refer to those before it.
  const whole = Buffer.alloc(blocks.reduce((sum, { mostBytes }) => sum + mostBytes, 0));
  let length = 0;
  for (const { block, isStored } of blocks) {
    if (isStored) length += block.copy(whole, length);
    else length = library("lz4js").decompressBlock(block, whole, 0, block.length, length);
  }
  if (!(length <= whole.length)) throw new Error("an LZ4 block is longer than its frame allows");
  return whole.subarray(0, length);
}

function lz4Blocks(bytes: Buffer): { block: Buffer; isStored: boolean; mostBytes: number }[] {
  const blocks = [];
  for (let at = 0; at < bytes.length; ) {
    const flags = bytes[at + 4];
    if (bytes.readUInt32LE(at) !== LZ4_MAGIC) throw new Error("it is no LZ4 frame");
    if (flags & LZ4_FLAG.dictionary) throw new Error("its LZ4 frame needs a dictionary");
    const blockLimit = 1 << (8 + 2 * ((bytes[at + 5] >> 4) & 7));
    at += flags & LZ4_FLAG.contentSize ? 15 : 7;
    for (let word = bytes.readUInt32LE(at); word !== 0; word = bytes.readUInt32LE(at)) {
      const block = bytes.subarray(at + 4, at + 4 + (word % LZ4_STORED));
      const mostBytes = Math.min(blockLimit, block.length * LZ4_BEST_RATIO);
      blocks.push({ block, isStored: word >= LZ4_STORED, mostBytes });
      at += 4 + block.length + (flags & LZ4_FLAG.blockChecksums ? 4 : 0);
    }
    at += flags & LZ4_FLAG.contentChecksum ? 8 : 4;
  }
  return blocks;
}
