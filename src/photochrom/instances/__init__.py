"""MMC: colorizing object by object, each in a close look of its own."""
