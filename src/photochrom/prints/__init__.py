"""What a scan holds: its prints, and whether each is gray, in colour, faded or a negative."""
