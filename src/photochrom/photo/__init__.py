"""Reading, writing, metadata, colour space and gamut. Knows no model."""
