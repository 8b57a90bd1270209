"""Mending a print: its contrast, and dyes that have faded."""
