"""Training the two small networks of `outline/`. docs/outlines.md has the commands."""
