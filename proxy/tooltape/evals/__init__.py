"""Evals: cases, trials, graders, statistics and the gate."""
