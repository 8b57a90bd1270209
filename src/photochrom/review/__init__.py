"""Reviewing a finished batch in the browser. It adds a grid of the outputs to the editor's app."""
