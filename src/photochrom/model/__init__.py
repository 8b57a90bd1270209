"""The gray encoder, the Chroma-VQGAN, the Hybrid-Transformer and their weights."""
