import { MalformedError } from "./bytes.js";

export const SIZE_BYTES = 4;

/** Cuts a stream into frames, each of which starts with its size. A frame keeps that prefix. */
export class FrameSplitter {
  private pieces: Buffer[] = [];
  private bufferedBytes = 0;
  private neededBytes = SIZE_BYTES;

  constructor(private readonly maxFrameBytes: number) {}

  push(bytes: Buffer): Buffer[] {
    this.pieces.push(bytes);
    this.bufferedBytes += bytes.length;
    if (this.bufferedBytes < this.neededBytes) return [];

    let rest = this.pieces.length === 1 ? bytes : Buffer.concat(this.pieces);
    const frames: Buffer[] = [];
    this.neededBytes = SIZE_BYTES;
    while (rest.length >= SIZE_BYTES) {
      const size = rest.readInt32BE(0);
      if (size < 0 || size > this.maxFrameBytes) {
        throw new MalformedError(`a frame of ${size} bytes is outside the limit of ${this.maxFrameBytes}`);
      }
      if (rest.length < SIZE_BYTES + size) {
        this.neededBytes = SIZE_BYTES + size;
        break;
      }
      frames.push(rest.subarray(0, SIZE_BYTES + size));
      rest = rest.subarray(SIZE_BYTES + size);
    }
    this.pieces = rest.length > 0 ? [rest] : [];
    this.bufferedBytes = rest.length;
    return frames;
  }
}
