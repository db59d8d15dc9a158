import type { Connection } from "../env/env.js";

/** Copies bytes both ways between two connections, in order, and closes each when the other has closed. */
export class Relay {
  private readonly directions: readonly [Direction, Direction];

  constructor(near: Connection, far: Connection, onEnd: () => void = () => {}) {
    const out = new Direction(near, far);
    const back = new Direction(far, near);
    this.directions = [out, back];
    for (const [direction, opposite] of [
      [out, back],
      [back, out],
    ]) {
      direction.source.handle({
        data: (bytes) => direction.push(bytes),
        close: () => direction.push(undefined),
        drain: () => opposite.flow(),
      });
      direction.onEnd = () => {
        if (opposite.ended) onEnd();
      };
    }
  }

  /** A blocked direction loses nothing: as TCP would, it delivers everything once it is open again. */
  block(out: boolean, back: boolean): void {
    this.directions[0].block(out);
    this.directions[1].block(back);
  }
}

class Direction {
  ended = false;
  onEnd: (() => void) | undefined;
  private blocked = false;
  /** Undefined stands for the end of the stream. */
  private readonly held: (Buffer | undefined)[] = [];

  constructor(
    readonly source: Connection,
    private readonly sink: Connection,
  ) {}

  push(bytes: Buffer | undefined): void {
    this.held.push(bytes);
    this.flow();
  }

  block(blocked: boolean): void {
    this.blocked = blocked;
    this.flow();
  }

  flow(): void {
    let hasRoom = !this.blocked;
    for (const bytes of this.blocked ? [] : this.held.splice(0)) {
      if (bytes) {
        hasRoom = this.sink.write(bytes);
        continue;
      }
      this.sink.end();
      this.ended = true;
      this.onEnd?.();
    }
    if (hasRoom) this.source.resume();
    else this.source.pause();
  }
}
