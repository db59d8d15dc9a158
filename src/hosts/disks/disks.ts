/** What a power cut did to a node's files. */
export interface Loss {
  /** Whether a write of our own, made just before and never synced, is gone. */
  readonly isProven: boolean;
  /** How many of the node's files are now missing or different. */
  readonly files: number;
  /** By how much they are shorter. A file may also keep its length, with zeros for what it lost. */
  readonly bytes: number;
}

export interface DataFile {
  /** Relative to the node's folder. */
  readonly path: string;
  /** Its length, less the holes of a sparse file. */
  readonly writtenBytes: number;
}

/** The copies of a node's folder that the disk fault keeps, outside its image. */
export type Copy = "old" | "before-first-damage" | "before-last-damage";

/** Each node's folder on a disk image of its own. Every call refuses a folder that is not on its image. */
export interface Disks {
  sync(node: string): Promise<void>;
  /** The first half of a power cut, for a node that is paused or down: keeps what has reached the disk. */
  capture(node: string): Promise<void>;
  /** The second half, once the node is down: leaves its folder with only that. */
  revert(node: string): Promise<Loss>;
  /** Takes all the free space. Resolves with whether a write then failed for lack of it. */
  fill(node: string): Promise<boolean>;
  free(node: string): Promise<void>;
  /** Those that are not empty, and whose path fits the pattern, in which `*` stands for any text. */
  files(node: string, pattern: string): Promise<DataFile[]>;
  readByte(node: string, path: string, offset: number): Promise<number>;
  writeByte(node: string, path: string, offset: number, value: number): Promise<void>;
  /** Resolves with the length that the file then has. */
  truncate(node: string, path: string, length: number): Promise<number>;
  save(node: string, copy: Copy): Promise<void>;
  /** Replaces all that is in the folder. Resolves with how many files that changed. */
  restore(node: string, copy: Copy): Promise<number>;
}
