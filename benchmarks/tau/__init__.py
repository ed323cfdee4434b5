"""tau-bench's airline trajectories as HTTP traffic, for the benchmarks to record and replay."""
