export interface Task {
  readonly atMs: number;
  readonly order: number;
  action: (() => void) | undefined;
}

const TASKS_A_TURN = 1000;

/** Virtual time: a heap of tasks, run one at a time in order of time and then of creation. */
export class Scheduler {
  nowMs = 0;
  private readonly heap: Task[] = [];
  private created = 0;

  /** Clear the task's `action` to cancel it. */
  at(atMs: number, action: () => void): Task {
    const task: Task = { atMs: Math.max(atMs, this.nowMs), order: this.created++, action };
    const { heap } = this;
    let i = heap.length;
    for (; i > 0 && precedes(task, heap[(i - 1) >> 1]); i = (i - 1) >> 1) heap[i] = heap[(i - 1) >> 1];
    heap[i] = task;
    return task;
  }

  /** Runs tasks until the work settles. */
  run<T>(work: Promise<T>, limitMs: number): Promise<T> {
    return new Promise((resolve, reject) => {
      let settled = false;
      work.then(resolve, reject).then(() => {
        settled = true;
      });
      let steps = 0;
      const drained = Promise.resolve();
      const afterPromises = (): void => process.nextTick(step);
      const step = (): void => {
        if (settled) return;
        try {
          this.runNext(limitMs);
          // Either way every promise that the task woke runs first, so time stands still for them. A tick is
          // cheaper, and only an immediate lets real signals and messages in.
          if (++steps % TASKS_A_TURN === 0) setImmediate(step);
          else drained.then(afterPromises);
        } catch (error) {
          reject(error);
        }
      };
      setImmediate(step);
    });
  }

  private runNext(limitMs: number): void {
    let task = this.pop();
    while (task && !task.action) task = this.pop();
    if (!task) throw new Error("the simulation is stuck: nothing is left to happen");
    if (task.atMs > limitMs) throw new Error(`the simulation did not end within ${limitMs} simulated ms`);
    this.nowMs = task.atMs;
    task.action?.();
  }

  private pop(): Task | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (!last || last === first) return last;
    let i = 0;
    for (let child = 1; child < heap.length; child = 2 * i + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (!precedes(heap[child], last)) break;
      heap[i] = heap[child];
      i = child;
    }
    heap[i] = last;
    return first;
  }
}

function precedes(a: Task, b: Task): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
}
