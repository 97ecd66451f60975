"""Prints the time, shard and sequence of each ID that is given."""
import sys
from datetime import datetime, timedelta, timezone

EPOCH, SHARD_BITS, SEQUENCE_BITS = datetime(2025, 1, 1, tzinfo=timezone.utc), 13, 10


def decode(snowflake):
    rest, sequence = divmod(snowflake, 1 << SEQUENCE_BITS)
    milliseconds, shard = divmod(rest, 1 << SHARD_BITS)
    return EPOCH + timedelta(milliseconds=milliseconds), shard, sequence


for generated_at, *fields in map(decode, map(int, sys.argv[1:])):
    print(generated_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"), *fields, sep="|")
