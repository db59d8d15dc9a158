import { posix } from "node:path";
import type { AppendFile, Disk } from "../env.js";
import type { Random } from "../random.js";
import type { SimProcess } from "./process.js";

interface SimFile {
  /** With room to grow. Keeping the buffers that were appended would keep the pools that they were cut from. */
  bytes: Buffer;
  length: number;
  durableLength: number;
}

/** A machine's files. They outlive its processes, but for what a process had not synced when it died. */
export class SimDisk {
  private readonly files = new Map<string, SimFile>();

  constructor(private readonly syncMs: number) {}

  mount(process: SimProcess, random: Random): Disk {
    const { files } = this;
    function under(path: string): string[] {
      const [self, inside] = [canonical(path), folder(path)];
      return [...files.keys()].filter((name) => name === self || name.startsWith(inside));
    }
    return {
      open: (path) => this.open(canonical(path), process, random),
      read(path) {
        const file = files.get(canonical(path));
        return file && Buffer.from(file.bytes.subarray(0, file.length));
      },
      list: (path) => [...new Set(under(path).map((name) => name.slice(folder(path).length).split("/")[0]))].sort(),
      rename(from, to) {
        for (const name of under(from)) {
          files.set(canonical(to) + name.slice(canonical(from).length), files.get(name) as SimFile);
          files.delete(name);
        }
      },
      remove(path) {
        for (const name of under(path)) files.delete(name);
      },
    };
  }

  private open(path: string, process: SimProcess, random: Random): AppendFile {
    const file = this.files.get(path) ?? { bytes: Buffer.alloc(0), length: 0, durableLength: 0 };
    this.files.set(path, file);
    const forget = process.onDeath(() => tear(file, random));
    return {
      append(bytes) {
        makeRoom(file, file.length + bytes.length);
        file.length += bytes.copy(file.bytes, file.length);
      },
      flush() {},
      sync: () =>
        new Promise((resolve) => {
          const { length } = file;
          process.after(random.exponential(this.syncMs), () => {
            file.durableLength = Math.max(file.durableLength, length);
            resolve();
          });
        }),
      truncate: (length) => cut(file, length),
      close() {
        if (file.durableLength === file.length) forget();
      },
    };
  }
}

/** A power cut keeps any prefix of the unsynced bytes, and may leave the last of them wrong. */
function tear(file: SimFile, random: Random): void {
  const synced = file.durableLength;
  if (file.length === synced) return;
  cut(file, random.chance(0.5) ? synced : random.between(synced, file.length));
  if (file.length > synced && random.chance(0.5)) file.bytes[file.length - 1] ^= 0xff;
}

function makeRoom(file: SimFile, length: number): void {
  if (length <= file.bytes.length) return;
  const larger = Buffer.allocUnsafeSlow(Math.max(length, 2 * file.bytes.length));
  file.bytes.copy(larger, 0, 0, file.length);
  file.bytes = larger;
}

function cut(file: SimFile, length: number): void {
  makeRoom(file, length);
  if (length > file.length) file.bytes.fill(0, file.length, length);
  file.length = length;
  file.durableLength = length;
}

function canonical(path: string): string {
  return posix.resolve("/", path);
}

function folder(path: string): string {
  return canonical(path).replace(/\/?$/, "/");
}
