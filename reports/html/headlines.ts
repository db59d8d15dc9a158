import { type AnomalyName, CATALOGUE } from "../../checkers/catalogue.js";

/** What went wrong, for a reader who does not know the anomalies' names. */
const HEADLINES: Readonly<Record<string, string>> = {
  "lost-write": "committed records were lost",
  "inconsistent-offsets": "different records were given the same offset",
  duplicate: "records that were sent once were stored twice",
  G1a: "consumers read records whose send had failed or aborted",
  "torn-transaction": "only part of a transaction was delivered",
  "unwritten-read": "consumers read records that nobody sent",
  "precommitted-read": "records were read before their transaction committed",
  "G1c-wr": "transactions read each other's records before either committed",
  unseen: "acknowledged records were never delivered",
  "missing-from-final-read": "committed records were missing when the log was read back",
  stalled: "the system did not recover once the faults were healed",
  "lost-offset-commit": "a consumer group's committed offset was lost",
  "aborted-offset-commit": "a failed transaction moved a consumer group's offset",
  "poll-skip": "a consumer skipped records",
  "int-poll-skip": "a consumer skipped records",
  "nonmonotonic-poll": "a consumer went back over records",
  "int-nonmonotonic-poll": "a consumer went back over records",
  "nonmonotonic-send": "a producer's records were stored out of order",
  "int-nonmonotonic-send": "a producer's records were stored out of order",
  "undelivered-message": "an acknowledged message never reached a peer",
  "unsent-message": "a peer received a message that nobody sent",
  "fifo-in-partition": "a sender's messages to one partition arrived out of order",
  "causal-in-partition": "in one partition, a message arrived before its cause",
  "total-in-partition": "peers disagreed on the order of one partition",
  "fifo-across-partitions": "a sender's messages arrived out of order",
  "causal-across-partitions": "a message arrived before its cause",
  "total-across-partitions": "peers disagreed on the order of messages",
  "lost-update-by-wall-clock": "wall-clock stamps let an older write replace a newer one",
  "lost-update-by-lamport-clock": "Lamport stamps let an older write replace a newer one",
  "wrong-siblings": "a register with vector clocks held the wrong writes",
  G0: "transactions' writes were interleaved",
  G1b: "a consumer saw only the first part of a transaction",
  G1c: "transactions depended on each other in a circle",
};

export function headlineOf(name: AnomalyName): string {
  return HEADLINES[name] ?? `the history shows ${CATALOGUE[name].title.toLowerCase()}`;
}
