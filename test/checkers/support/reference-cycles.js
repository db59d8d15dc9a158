/** The reference checker's cycles, found by brute force over every edge. */

export function edgesOf({ ops, reads, known, senderOf, between }) {
  const firstAtOffset = known.filter((a) => known.find((b) => a.key === b.key && a.offset === b.offset) === a);
  const isNext = (a, b) => a.key === b.key && a.offset < b.offset && between(a, b).length === 0;
  const nextOf = (op) => ops.find(({ process, began }) => process === op.process && began > op.began);
  return [
    ...firstAtOffset.flatMap((a) =>
      firstAtOffset.filter((b) => isNext(a, b)).map((b) => [senderOf(a), senderOf(b), "ww"]),
    ),
    ...reads.map((read) => [senderOf(read), read.op, "wr"]),
    ...ops.map((op) => [op, nextOf(op), "process"]),
    ...ops.flatMap((a) => ops.filter((b) => a.type === "ok" && a.ended < b.began).map((b) => [a, b, "realtime"])),
  ]
    .filter(([from, to]) => from !== undefined && to !== undefined && from !== to)
    .map(([from, to, kind]) => ({ from, to, kind }));
}

/** For each operation, how many edges away each one that it reaches is. */
export function distances(ops, edges) {
  const leaving = new Map(ops.map((op) => [op, edges.filter(({ from }) => from === op)]));
  const from = (start) => {
    const found = new Map([[start, 0]]);
    for (const [op, distance] of found)
      for (const { to } of leaving.get(op)) if (!found.has(to)) found.set(to, distance + 1);
    return found;
  };
  return new Map(ops.map((op) => [op, from(op)]));
}

export const KINDS = {
  G0: ["ww"],
  "G1c-wr": ["wr"],
  G1c: ["ww", "wr"],
  "G0-process": ["ww", "process"],
  "G1c-process": ["ww", "wr", "process"],
  "G0-realtime": ["ww", "process", "realtime"],
  "G1c-realtime": ["ww", "wr", "process", "realtime"],
};

export function cycleCounts(terms) {
  const all = edgesOf(terms);
  const levels = Object.fromEntries(
    Object.entries(KINDS).map(([name, kinds]) => {
      const edges = all.filter(({ kind }) => kinds.includes(kind));
      const reach = distances(terms.ops, edges);
      const isOnCycle = ({ from, to }) => reach.get(from).has(to) && reach.get(to).has(from);
      const componentOf = (op) => terms.ops.find((to) => isOnCycle({ from: op, to }));
      return [name, { cyclic: edges.filter(isOnCycle), isOnCycle, componentOf }];
    }),
  );
  const count = (name, qualifies = () => true) =>
    new Set(levels[name].cyclic.filter(qualifies).map(({ from }) => levels[name].componentOf(from))).size;
  const needs = (kind, narrower) => (edge) => edge.kind === kind && !levels[narrower].isOnCycle(edge);

  // Every cycle with both kinds has somewhere a write-read edge that a write-write edge follows.
  const mixes = (first) => {
    const avoiding = levels.G1c.cyclic.filter(({ from, to }) => from !== first.from && to !== first.from);
    const reached = new Set([first.to]);
    for (const op of reached) for (const { from, to } of avoiding) if (from === op) reached.add(to);
    const closes = ({ from, to, kind }) => kind === "wr" && to === first.from && reached.has(from);
    return first.kind === "ww" && levels.G1c.cyclic.some(closes);
  };
  return {
    G0: count("G0"),
    "G1c-wr": count("G1c-wr"),
    G1c: count("G1c", mixes),
    "G0-process": count("G0-process", needs("process", "G0")),
    "G0-realtime": count("G0-realtime", needs("realtime", "G0-process")),
    "G1c-process": count("G1c-process", needs("wr", "G1c")),
    "G1c-realtime": count("G1c-realtime", needs("wr", "G1c-process")),
  };
}
