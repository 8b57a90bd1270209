"""The saved work on one photo: the photo, the steps, and the accepted colours themselves.

docs/project-format.md describes the file. It opens without a model, so it looks the same
whatever the weights.
"""

from photochrom.project.project import Project, Source, Work

__all__ = ["Project", "Source", "Work"]
