const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** Where Kafka's Java producer would put a key, which is what a stream processor that joins topics counts on. */
export function partitionOfKey(key: Buffer, partitions: number): number {
  return (murmur2(key) & 0x7fffffff) % partitions;
}

function murmur2(bytes: Buffer): number {
  const tail = bytes.length % 4;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < bytes.length - tail; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (tail > 0) hash = Math.imul(hash ^ bytes.readUIntLE(bytes.length - tail, tail), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}
