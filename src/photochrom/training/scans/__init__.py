"""Fits the small networks that find prints, notice negatives and mend faded dyes."""
