"""The random tester: see docs/testing.md."""
