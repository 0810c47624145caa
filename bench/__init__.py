"""Times lakedex beside the tools that a user would pick instead. See docs/benchmarks.md."""
