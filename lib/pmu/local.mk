# Sources, tests and benchmarks of this area.
