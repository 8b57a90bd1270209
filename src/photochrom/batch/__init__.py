"""Folders of photos: what to do, doing it to one photo, and doing it to all."""
