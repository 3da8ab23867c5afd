"""Benchmarks. They take a long time, so CI does not run them; see docs/benchmarks.md."""
