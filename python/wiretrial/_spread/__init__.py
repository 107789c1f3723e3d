"""Carries the shards of a set or sweep to the workers of an executor, and their results back.

The engine chooses the shards and the files, and merges what comes back. We ask and it answers:

- `{"ready": threads}` is answered with the order, which names the shards and the files.
- `{"finished": folder}` hands over the result of one shard.
- `{"failed": {"cause": ...}}` ends the work, and the engine words the error.
"""
