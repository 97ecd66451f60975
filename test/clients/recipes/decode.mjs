// Prints the time, shard and sequence of each ID that is given.
const EPOCH = Date.UTC(2025, 0, 1), SHARD_BITS = 13n, SEQUENCE_BITS = 10n;

function decode(text) {
  const id = BigInt(text);
  return {
    generatedAt: new Date(EPOCH + Number(id >> (SHARD_BITS + SEQUENCE_BITS))),
    shard: Number((id >> SEQUENCE_BITS) % (1n << SHARD_BITS)),
    sequence: Number(id % (1n << SEQUENCE_BITS)),
  };
}

for (const { generatedAt, shard, sequence } of process.argv.slice(2).map(decode)) {
  console.log(`${generatedAt.toISOString()}|${shard}|${sequence}`);
}
