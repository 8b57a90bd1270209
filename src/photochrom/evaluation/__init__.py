"""Measures, protocols, contact sheets and benchmarks. Not imported to colorize."""
