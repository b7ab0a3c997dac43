"""The benchmark: see docs/testing.md."""
