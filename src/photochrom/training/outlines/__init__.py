"""Training the three small networks of `outline/`. docs/outlines.md has the commands."""
