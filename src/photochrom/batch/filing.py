"""Carrying out a review's decisions on the files. Outputs are moved aside, and never deleted."""

import filecmp
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from photochrom.batch.decisions import Decision, Decisions, Files, identity
from photochrom.errors import PhotoError
from photochrom.photo.atomic import ConflictError, locked, replacing
from photochrom.photo.formats import extension
from photochrom.photo.overwriting import REVIEW, back_up
from photochrom.photo.stamp import read_stamp

if TYPE_CHECKING:
    from photochrom.project import Project


def aside(folder: Path, name: str, identity: str) -> Path:
    """Where an output lies while it is not chosen."""
    stem, ending = os.path.splitext(name)
    short = os.fsencode(stem)[:200].decode(errors="ignore")  # names stop at 255 bytes
    return folder / REVIEW / f"{short}-{identity}{ending}"


def arrange(folder: Path, present: Files, wanted: Files) -> None:
    """Moves the `present` files that are not `wanted` aside, and the wanted ones back."""
    leaving, coming = present.items() - wanted.items(), wanted.items() - present.items()
    if not leaving and not coming:
        return
    try:
        (folder / REVIEW).mkdir(exist_ok=True)
        for name, one in leaving:  # a copy of it may be there already, and one of them retouched
            twin = aside(folder, name, one)
            if twin.exists() and not filecmp.cmp(twin, folder / name, shallow=False):
                back_up(twin)
        with locked(folder):
            for name, one in coming:
                if name not in present and os.path.lexists(folder / name):
                    raise ConflictError(f"another file is now named {folder / name}; move it away")
                if not aside(folder, name, one).exists():
                    raise PhotoError(f"{aside(folder, name, one)} is gone")
            for name, one in leaving:
                (folder / name).replace(aside(folder, name, one))
            for name, one in coming:
                aside(folder, name, one).replace(folder / name)
    except OSError as error:
        raise PhotoError(f"cannot move {error.filename}: {error.strerror}") from error


def with_fix(folder: Path, decision: Decision, project: "Project", private: bool) -> Decision:
    """Writes the project's picture for each chosen file, aside, and gives its approval.

    A project holds the original and the user's words, so a `private` picture's is not stored.
    """
    write = project.result().writer(private, {"Origin": decision.origin})
    files = {}
    for name in decision.files:
        draft = aside(folder, name, project.revision)
        with replacing(draft) as path, path.open("w+b") as file:
            write(extension(draft), file)
            files[name] = identity(read_stamp(file))
        if (place := aside(folder, name, files[name])).exists():
            draft.unlink()
        else:
            draft.rename(place)
    stored = aside(folder, f"{decision.picture}.photochrom", project.revision)
    if not private and not stored.exists():
        with replacing(stored) as path, path.open("wb") as file:
            project.write(file)
    kept = None if private else stored.name
    return replace(decision, choice="approved", files=files, project=kept)


def write_fix_again(decisions: Decisions, decision: Decision) -> None:
    """For a fix whose outputs were deleted. Its project needs no model, so the colours hold."""
    from photochrom.project import Project

    assert decision.project is not None
    project = Project.open(decisions.folder / REVIEW / decision.project)
    again = with_fix(decisions.folder, decision, project, private=False)
    arrange(decisions.folder, {}, again.files)
    decisions.add([again])
