export interface CatalogueEntry {
  readonly title: string;
  /** The guarantee that the anomaly breaks. */
  readonly guarantee: string;
  /** What its count counts, in the singular. */
  readonly unit: string;
}

function entry(title: string, unit: string, guarantee: string): CatalogueEntry {
  return { title, unit, guarantee };
}

/** Every anomaly, gravest first, which is the order of results and reports. */
export const CATALOGUE = {
  "lost-write": entry("Lost write", "value", "A committed record is delivered before any that follows it."),
  "inconsistent-offsets": entry("Two values at one offset", "offset", "An offset holds the same record for ever."),
  duplicate: entry("Duplicate", "value", "A record that is sent once is stored once."),
  G1a: entry("Aborted read", "value", "A record whose send failed or was aborted is never read."),
  "torn-transaction": entry("Torn transaction", "transaction", "A transaction's records are delivered all or none."),
  "unwritten-read": entry("Read of an unwritten value", "value", "Every record that is read was sent to that key."),
  "read-before-send": entry("Read before its send", "value", "No record is read before its send has begun."),
  "precommitted-read": entry("Read before commit", "operation", "No record is read before its transaction commits."),
  "G1c-wr": entry("Circular reads", "cycle", "Transactions cannot each read what the other has yet to commit."),
  unseen: entry("Unseen write", "value", "An acknowledged record is delivered in the end."),
  "missing-from-final-read": entry(
    "Missing from a final read",
    "absence",
    "Every node serves every committed record once the faults are healed.",
  ),
  stalled: entry("No recovery", "node", "Clients can do all their work again once the faults are healed."),
  "broken-input": entry(
    "Broken input topic",
    "input",
    "The input topic holds each committed input once, and no other.",
  ),
  "missing-output": entry("Missing output", "input", "Every committed input is covered by an output."),
  "duplicate-output": entry("Duplicate output", "input", "No input is covered twice."),
  "wrong-state": entry("Wrong state", "output", "A key's count and sum take in each of its inputs once."),
  "aborted-output": entry("Output from aborted input", "input", "An input that was never committed has no output."),
  "unfounded-output": entry(
    "Unfounded output",
    "output",
    "Every output keeps to the contract and names inputs that were sent.",
  ),
  "wrong-window": entry(
    "Wrong window",
    "output",
    "A window holds and adds up its own inputs, and only a late input is set aside.",
  ),
  "repeated-window": entry(
    "Repeated window",
    "output",
    "A window fires again only to add late inputs to its last result.",
  ),
  "reordered-output": entry("Outputs out of order", "output", "A key's outputs come in the order of its inputs."),
  "undelivered-message": entry("Undelivered message", "absence", "Every peer receives every acknowledged message."),
  "unsent-message": entry("Message from nowhere", "receipt", "A peer receives only messages that were sent."),
  "fifo-in-partition": entry(
    "FIFO order broken in a partition",
    "receipt",
    "A sender's messages to one partition arrive in the order sent.",
  ),
  "causal-in-partition": entry(
    "Causal order broken in a partition",
    "receipt",
    "In one partition, a message arrives after those that it depends on.",
  ),
  "total-in-partition": entry(
    "Total order broken in a partition",
    "pair",
    "All peers get a partition's messages in one order.",
  ),
  "fifo-across-partitions": entry(
    "FIFO order broken across partitions",
    "receipt",
    "All of a sender's messages arrive in the order sent.",
  ),
  "causal-across-partitions": entry(
    "Causal order broken across partitions",
    "receipt",
    "A message arrives after all that it depends on.",
  ),
  "total-across-partitions": entry(
    "Total order broken across partitions",
    "pair",
    "All peers get all messages in one order.",
  ),
  "lost-update-by-wall-clock": entry(
    "Update lost by wall-clock stamps",
    "update",
    "A write replaces those that it depends on.",
  ),
  "lost-update-by-lamport-clock": entry(
    "Update lost by Lamport stamps",
    "update",
    "A write replaces those that it depends on.",
  ),
  "wrong-siblings": entry(
    "Wrong siblings",
    "reading",
    "A register with vector clocks holds just the received writes that no other depends on.",
  ),
  "lost-offset-commit": entry("Lost offset commit", "offset", "Offsets that a transaction committed stay committed."),
  "aborted-offset-commit": entry("Aborted offset commit", "offset", "A failed transaction commits no offsets."),
  "unoffered-offset-commit": entry("Offset from nowhere", "offset", "A group's offset is one that a consumer offered."),
  "poll-skip": entry("Skip between polls", "pair", "A consumer goes on from where it left off, missing nothing."),
  "int-poll-skip": entry("Skip within an operation", "pair", "One operation's polls miss no record."),
  "nonmonotonic-poll": entry("Rewind between polls", "pair", "A consumer does not go back unless it is told to."),
  "int-nonmonotonic-poll": entry("Rewind within an operation", "pair", "One operation's polls only move forward."),
  "nonmonotonic-send": entry("Sends out of order", "pair", "A producer's records are stored in the order sent."),
  "int-nonmonotonic-send": entry(
    "Sends out of order within an operation",
    "pair",
    "One operation's records are stored in the order sent.",
  ),
  G0: entry("Write cycle", "cycle", "Transactions' writes fall in one order on every key."),
  G1b: entry("Intermediate read", "pair", "A reader sees all of a transaction's writes to a key at once."),
  G1c: entry("Cycle of writes and reads", "cycle", "Information flows between transactions in one direction."),
  "int-send-skip": entry("Interleaved sends", "pair", "A transaction's records on a key lie next to each other."),
  "G0-process": entry("Write cycle with process order", "cycle", "The order of writes agrees with each client's own."),
  "G0-realtime": entry("Write cycle with real time", "cycle", "The order of writes agrees with real time."),
  "G1c-process": entry(
    "Cycle of reads with process order",
    "cycle",
    "The flow of information agrees with each client's own order.",
  ),
  "G1c-realtime": entry("Cycle of reads with real time", "cycle", "The flow of information agrees with real time."),
} as const;

export type AnomalyName = keyof typeof CATALOGUE;

export const ANOMALY_NAMES = Object.keys(CATALOGUE) as AnomalyName[];
