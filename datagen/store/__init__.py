"""The stored data set: manifest, shards, writer and reader."""
