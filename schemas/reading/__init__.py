"""File reading: bytes -> grid -> table -> review set. `exports.read_export` runs it all."""
