"""Colorizing film. `names` and `recipe` load without PyAV; `work` puts the other files together."""
