"""Data, losses and the training loop. Not imported to colorize."""
