"""Timing every feature through every interface. Not imported to colorize."""
