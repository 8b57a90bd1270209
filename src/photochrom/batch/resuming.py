"""What a job records in its outputs, and what it makes of a file that is already there.

Each output says what it was made from, so there is no other state that could go stale.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from photochrom.batch.jobs import Job, Recipe, Status, path_digest, text_digest
from photochrom.errors import PhotoError
from photochrom.film.names import files_of, is_numbered
from photochrom.photo.digest import sha256
from photochrom.photo.overwriting import Permission, Target

CONDITION = "Condition"
"""The property of the stamp that says whether the scan was gray, in colour, faded or a negative."""
EARLIER_WEIGHTS = ("d002e5e1978bf9db",)
"""The fingerprints of those that 0.2.0 shipped. Outputs of 0.1.0 are known by having no hash."""
_PARTS = ("source", "settings", "weights")
_FIRST_SETTINGS = """recolor hints strokes text references protect region objects variants seed
    saturation warmth""".split()
_LATER_SETTINGS = "boldness strip_private looks variant whole negative levels restore".split()
"""Release 0.1.0 had none of these. They count only when set, so that its outputs still match."""
_CONTROLS = ("hints", "strokes", "text", "references", "protect", "edits")


@dataclass(frozen=True)
class Verdict:
    target: Target
    status: Status | None
    """None if the file is yet to be written."""
    message: str = ""
    notes: tuple[str, ...] = ()
    permission: Permission = Permission.NOTHING
    advice: str = ""
    """How the user can have the file replaced, should the permission not suffice."""


class Record:
    """`weights` is their fingerprint, and `shipped` says that the user named none."""

    def __init__(self, job: Job, weights: str, shipped: bool) -> None:
        self._job, self._shipped = job, shipped
        self.source, self.origin, self.weights = _source_digest(job), origin_of(job), weights
        settings = job.film.digest() if job.film else _recipe_digest(job.recipe)
        self._parts = self.source, settings, weights
        self.stamp = {"Recipe": " ".join(self._parts), "Origin": self.origin}
        automatic = Recipe(strip_private=job.recipe.strip_private, restore=job.recipe.restore)
        if job.table == "steers":
            self.stamp["SteeredBy"] = "table"
        elif job.scope != "batch" and (job.recipe != automatic or (job.film and job.film.moments)):
            self.stamp["SteeredBy"] = "command"

    def judge(self, target: Target) -> Verdict:
        if target.state is None:
            return Verdict(target, None)
        changes = self._changes(target)
        ours = target.state in ("untouched", "unsealed")
        notes = stored_value(target.stamp, "Notes", list)
        verdict = Verdict(target, "changed", notes=tuple(map(str, notes)))
        if ours and (changes == [] or self._is_for_another_run(target, changes)):
            return replace(verdict, status="up-to-date")

        origin = target.stamp.get("Origin", self.origin)
        anothers = "source" in (changes or ()) and origin != self.origin
        by_hand = self._job.scope == "batch" and self._is_steered(target, changes)
        offered = self._offered(target, anothers or by_hand)
        advice = "move or delete it to have it made again"
        if offered >= target.needs:
            advice = "--overwrite replaces it"
        permission = offered if self._job.overwrite else Permission.NOTHING
        # A truncated file may be the start of just what this job writes, which takes no permission.
        if permission >= target.needs or (target.state == "damaged" and not changes):
            return Verdict(target, None, permission=permission, advice=advice)

        if anothers:
            reason, advice = "it was made from another photo", "choose another -o"
        elif not ours:
            reason = target.reason
        elif by_hand:
            reason = "it was steered by hand for this photo"
        else:
            reason = f"its {' and '.join(changes)} changed" if changes else "no command made it"
        fix = (ours and by_hand) or (target.state == "retouched" and (by_hand or changes == []))
        status: Status = "edited" if fix and "source" not in (changes or ()) else "changed"
        message = f"{target.path} is kept: {reason}; {advice}"
        return replace(
            verdict, status=status, message=message, notes=() if anothers else verdict.notes
        )

    def _changes(self, target: Target) -> list[str] | None:
        """The parts that differ from this job's; None if the command did not make the file."""
        found = target.stamp.get("Recipe", "").split()
        if len(found) != len(_PARTS):
            return None
        changes = [part for part, a, b in zip(_PARTS, found, self._parts, strict=True) if a != b]
        # Of all photos, only a page with prints in colour comes out otherwise with this option.
        if self._job.include_color and "settings" not in changes and _keeps_a_print(target.stamp):
            changes.append("settings")
        # An archive that an earlier release finished stays so, though we ship other weights now.
        is_earlier = target.state == "unsealed" or found[-1] in EARLIER_WEIGHTS
        if is_earlier and self._shipped and not self._job.overwrite:
            return [part for part in changes if part != "weights"]
        return changes

    def _is_for_another_run(self, target: Target, changes: list[str] | None) -> bool:
        """Runs for the gray prints, the faded ones and the negatives of a box share one folder.

        To each, the outputs of the photos that it would pass over are current.
        """
        job, stored = self._job, stored_treatment(target.stamp)
        if job.scope != "batch" or changes is None or "source" in changes:
            return False
        is_faded = target.stamp.get(CONDITION) == "faded"
        # With --overwrite the scan is looked at again, since it may have been inverted by mistake.
        if stored.get("negative") and not job.recipe.negative:
            return not job.overwrite
        if job.recipe.restore:
            return not (stored.get("restore") or is_faded)
        is_wanted = job.include_color or (job.overwrite and not is_faded)
        return bool(stored.get("restore")) and not is_wanted

    def _is_steered(self, target: Target, changes: list[str] | None) -> bool:
        """Whether it holds choices for this one photo that this run would not make again."""
        if changes is None:  # the library and the editor record no recipe
            return bool(target.stamp)
        if "settings" not in changes:
            return False
        if target.state == "unsealed":
            return any(map(stored_value(target.stamp, "Settings", dict).get, _CONTROLS))
        steered_by = target.stamp.get("SteeredBy")
        return steered_by == "command" or (steered_by == "table" and self._job.table == "none")

    def _offered(self, target: Target, protected: bool) -> Permission:
        """What `--overwrite` permits. The more exactly the user named the file, the more it is."""
        if self._job.scope == "file":
            return Permission.ANY
        if protected:
            return Permission.NOTHING
        return Permission.ANY if self._job.scope == "photo" and target.stamp else Permission.OWN


def stored_value(stamp: dict[str, str], name: str, kind: type) -> Any:
    """A JSON value from the stamp, or an empty one if it is missing or was garbled."""
    try:
        value = json.loads(stamp.get(name, ""))
    except ValueError:
        return kind()
    return value if isinstance(value, kind) else kind()


def stored_treatment(stamp: dict[str, str]) -> dict[str, Any]:
    treatment = stored_value(stamp, "Settings", dict).get("treatment")
    return treatment if isinstance(treatment, dict) else {}


def _keeps_a_print(stamp: dict[str, str]) -> bool:
    treatment = stored_treatment(stamp)
    kept = (isinstance(one, dict) and one.get("kept") for one in treatment.get("prints") or ())
    return not treatment.get("restore") and any(kept)


def origin_of(job: Job) -> str:
    """Tells a new scan of the same photo from another photo of the same name."""
    return path_digest(job.source, job.output.parent)


def _source_digest(job: Job) -> str:
    if job.film and is_numbered(job.source):
        return text_digest("".join(map(file_digest, files_of(job.source))))
    return file_digest(job.source)


def file_digest(path: Path) -> str:
    try:
        status = path.stat()
        return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error


@lru_cache(maxsize=64)
def _content_digest(path: Path, *version: int) -> str:
    return sha256(path)[:16]


def _recipe_digest(recipe: Recipe) -> str:
    """Files count by their content, so that moving an archive changes nothing.

    Outputs store this, so the names, order and values that it hashes are a released format.
    """
    values, defaults = asdict(recipe), asdict(Recipe())
    later = [name for name in _LATER_SETTINGS if values[name] != defaults[name]]
    settings = {name: values[name] for name in _FIRST_SETTINGS + later}
    return hashlib.sha256(json.dumps(settings, default=file_digest).encode()).hexdigest()[:16]
