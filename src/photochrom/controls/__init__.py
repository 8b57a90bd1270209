"""Every control becomes hint points: one file for each source, and one for conflicts."""
