"""The web editor: a server that is a thin shell over `Session`, and its page."""
