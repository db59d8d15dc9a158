import { IntColumn, NONE, noRows } from "../../../src/history/store/columns.js";
import { Groups } from "../../../src/history/store/groups.js";

/** An edge's kind. A set of kinds is a mask of `1 << kind`. */
export const WW = 0;
export const WR = 1;
export const PROCESS = 2;
export const REALTIME = 3;

export const maskOf = (...kinds: number[]) => kinds.reduce((mask, kind) => mask | (1 << kind), 0);

/** An edge is its target and its kind in one integer. */
export const edgeTo = (target: number, kind: number) => (target << 2) | kind;
export const targetOf = (edge: number) => edge >>> 2;
export const kindOf = (edge: number) => edge & 3;
export const isIn = (mask: number, edge: number) => (mask & (1 << (edge & 3))) !== 0;

export class EdgeList {
  private readonly sources = new IntColumn();
  private readonly edges = new IntColumn();

  add(from: number, to: number, kind: number): void {
    this.sources.push(from);
    this.edges.push(edgeTo(to, kind));
  }

  toGraph(size: number): Graph {
    const { start, rows } = new Groups(this.sources.toArray(), size);
    for (let place = 0; place < rows.length; place++) rows[place] = this.edges.cells[rows[place]];
    return new Graph(size, start, rows);
  }
}

/** Node `n` has the edges from `edges[start[n]]` to `edges[start[n + 1]]`. */
export class Graph {
  /** Shared by every search for components. All but one are stacks, whose unused depth takes no memory. */
  private scratch: Int32Array[] | undefined;

  constructor(
    readonly size: number,
    readonly start: Int32Array,
    readonly edges: Int32Array,
  ) {}

  /**
   * Labels each node with its strongly connected component over some kinds of edge, or NONE if it is alone in it.
   * This is Tarjan's algorithm with its own stack, since a chain may be millions long.
   */
  components(mask: number): Int32Array {
    const { size, start, edges } = this;
    const label = noRows(size);
    const UNSEEN = 0;
    const DONE = 2 ** 31 - 1;
    this.scratch ??= Array.from({ length: 5 }, () => new Int32Array(size));
    const [low, pending, path, pathOrder, nextEdge] = this.scratch;
    low.fill(UNSEEN);
    let [pendingCount, seen] = [0, 0];

    // Most edges point to later nodes, so starting from the last keeps the search shallow.
    for (let root = size - 1; root >= 0; root--) {
      let depth = -1;
      for (let found = low[root] === UNSEEN ? root : NONE; found !== NONE || depth >= 0; ) {
        if (found !== NONE) {
          path[++depth] = pending[pendingCount++] = found;
          pathOrder[depth] = low[found] = ++seen;
          nextEdge[depth] = start[found];
          found = NONE;
        }
        const node = path[depth];
        let edge = nextEdge[depth];
        for (const end = start[node + 1]; edge < end && found === NONE; ) {
          const target = targetOf(edges[edge]);
          if (!isIn(mask, edges[edge])) edge++;
          else if (low[target] === UNSEEN) found = target;
          else {
            if (low[target] < low[node]) low[node] = low[target];
            edge++;
          }
        }
        nextEdge[depth] = edge;
        if (found !== NONE || low[node] !== pathOrder[depth--]) continue;
        const isAlone = pending[pendingCount - 1] === node;
        for (let member = NONE; member !== node; ) {
          member = pending[--pendingCount];
          low[member] = DONE;
          if (!isAlone) label[member] = node;
        }
      }
    }
    return label;
  }
}

export function together(labels: Int32Array, a: number, b: number): boolean {
  return labels[a] !== NONE && labels[a] === labels[b];
}
