import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import type { AppendFile, Disk } from "../env.js";
import { makeFolder } from "./folders.js";

const fdatasync = promisify(fs.fdatasync);

export function realDisk(root: string): Disk {
  function inNewFolder(path: string): string {
    const full = resolve(root, path);
    makeFolder(dirname(full));
    return full;
  }

  return {
    open: (path) => appendFile(fs.openSync(inNewFolder(path), "a")),
    read: (path) => unlessMissing(() => fs.readFileSync(resolve(root, path))),
    list: (path) => unlessMissing(() => fs.readdirSync(resolve(root, path)).sort()) ?? [],
    rename: (from, to) => fs.renameSync(resolve(root, from), inNewFolder(to)),
    remove: (path) => fs.rmSync(resolve(root, path), { recursive: true, force: true }),
  };
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function appendFile(fd: number): AppendFile {
  let unwritten: Buffer[] = [];

  function flush(): void {
    const bytes = unwritten.length === 1 ? unwritten[0] : Buffer.concat(unwritten);
    unwritten = [];
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done);
  }

  return {
    append: (bytes) => void unwritten.push(bytes),
    flush,
    async sync() {
      flush();
      await fdatasync(fd);
    },
    truncate: (length) => fs.ftruncateSync(fd, length),
    close: () => fs.closeSync(fd),
  };
}
