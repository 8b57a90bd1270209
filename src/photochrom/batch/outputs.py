"""The files that a job wants for one picture: what stands in their way, and writing them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from photochrom.batch.decisions import Decision, Decisions, identity, part_of
from photochrom.batch.filing import write_fix_again
from photochrom.batch.jobs import Job, Outcome, Status, variant_names
from photochrom.batch.naming import possible_names
from photochrom.batch.resuming import Record, Verdict, stored_treatment
from photochrom.photo.atomic import ConflictError
from photochrom.photo.formats import LAYERED, extension
from photochrom.photo.overwriting import Target, check_not_original, examine, publish
from photochrom.photo.writing import layers_extension

if TYPE_CHECKING:
    from photochrom.result import Result

_RESET = "reset it in `photochrom review` to have it made again"


class Outputs:
    """Of a photo, a page or a print. `name` is its output's, without a variant's number."""

    def __init__(self, job: Job, record: Record, decisions: Decisions, name: Path) -> None:
        self._job, self._record, self._decisions, self._name = job, record, decisions, name
        self._names = variant_names(name, job.recipe.variants)
        self._seen = self._decision()
        self._reviewed = self._review(self._seen) if self._seen else []
        layered = [_layers_beside(one) for one in self._names if job.layers]
        wanted = [] if self._reviewed else self._names + layered
        self._verdicts = {path: self._judge(path) for path in wanted}

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing to write. A set of files is not completed beside a stale one."""
        statuses = {verdict.status for verdict in self._verdicts.values()}
        return None not in statuses or ("changed" in statuses and not self._job.overwrite)

    @property
    def found(self) -> list[Verdict]:
        """On the files that are there already."""
        return self._reviewed or [one for one in self._verdicts.values() if one.status]

    @property
    def prints(self) -> int | None:
        """How many the page has to be split into, by its output's stamp. None if that is silent."""
        if any(one.status in ("skipped", "changed") for one in self.found):
            return 0
        treatment = stored_treatment(self.found[0].target.stamp) if self.found else {}
        return len(treatment["prints"]) if isinstance(treatment.get("prints"), list) else None

    def write(self, results: Sequence["Result"], stamp: dict[str, str]) -> list[Verdict]:
        """One result for each variant. `stamp` adds to what the job records."""
        if self.is_settled:
            return list(self.found)
        finished = []
        for name, result in zip(self._names, results, strict=True):
            write = result.writer(self._job.recipe.strip_private, self._record.stamp | stamp)
            layered = name.with_suffix(f".{layers_extension(result.photo)}")
            for path in dict.fromkeys([name, layered] if self._job.layers else [name]):
                verdict = self._verdicts.get(path) or self._judge(path)
                if verdict.status is None:
                    verdict = published(
                        verdict, partial(self._publish, verdict, write), self._record
                    )
                    verdict = replace(verdict, notes=tuple(map(str, result.notes)))
                finished.append(verdict)
        return finished

    def _judge(self, path: Path) -> Verdict:
        target = examine(path)
        if self._decisions.approves(path.name, identity(target.stamp)):
            return Verdict(target, "changed", f"{path} is kept: it is approved; {_RESET}")
        return self._record.judge(target)

    def _decision(self) -> Decision | None:
        job, picture = self._job, self._name.stem
        # Its output may have been named otherwise, as rivals for the name came or went. But whoever
        # names the very file may want a second output of the photo.
        aliases = None if job.scope == "file" else possible_names(job.source) + part_of(picture)
        return self._decisions.about(picture, self._record.origin, self._record.source, aliases)

    def _publish(self, verdict: Verdict, write: Callable[[str, BinaryIO], None]) -> Path | None:
        def unless_reviewed(file: BinaryIO) -> None:
            write(extension(path), file)
            if self._decision() not in (None, self._seen):
                raise ConflictError(f"{path} is kept, since it was reviewed meanwhile")

        path = verdict.target.path
        check_not_original(path, (self._job.source, *self._job.recipe.files))
        return publish(verdict.target, unless_reviewed, verdict.permission, verdict.advice)

    def _review(self, decision: Decision) -> list[Verdict]:
        """What a decision makes of the picture. Empty for an approval whose files are gone."""
        if decision.choice == "skipped":
            return [self._decided(decision, Target(self._name))]
        targets = [examine(self._name.with_name(name)) for name in decision.files]
        if decision.project and not any(target.state for target in targets):
            write_fix_again(self._decisions, decision)
            return [Verdict(t, "done", f"{t.path} is written again from its fix") for t in targets]
        # Retouching may have dropped the stamp. Another stamp is that of an output made since.
        return [
            self._decided(decision, target)
            for target in targets
            if target.state
            and (not target.stamp or identity(target.stamp) == decision.files[target.path.name])
        ]

    def _decided(self, decision: Decision, target: Target) -> Verdict:
        job, current = self._job, self._record.judge(target)
        status: Status = "skipped" if decision.choice == "skipped" else "approved"
        said = f"{target.path} was {status} in a review"
        endings = {extension(Path(name)) for name in decision.files}
        lacks = extension(self._name) not in endings or (job.layers and not endings & {*LAYERED})
        if target.state == "damaged":
            status, message = "changed", f"{said}, but is damaged; delete it to have it made again"
        elif decision.source not in ("", self._record.source):
            status, message = "changed", f"{said}, before its source changed; {_RESET}"
        elif job.scope != "batch" and (lacks or current.status != "up-to-date"):
            status, message = "changed", f"{said}; {_RESET}"
        elif status == "approved":
            message = f"{said}, so no other format is made of it" if lacks else ""
        else:
            message = said
        return Verdict(target, status, message, current.notes)


def published(verdict: Verdict, write: Callable[[], Path | None], record: Record) -> Verdict:
    """What comes of `write`, which follows the rule on replacing files and returns any backup."""
    target = verdict.target
    try:
        backup = write()
    except ConflictError as error:
        # A second run of the same command may have been quicker.
        again = record.judge(examine(target.path))
        return again if again.status == "up-to-date" else Verdict(target, "changed", str(error))
    remarks = []
    if target.state == "damaged":
        remarks.append(f"{target.path} was truncated or damaged, and is made again")
    if backup:
        remarks.append(f"a copy of the earlier {target.path.name} is kept as {backup}")
    return Verdict(target, "done", "; ".join(remarks))


def outcome_of(job: Job, page: int, verdicts: list[Verdict], remark: str = "") -> Outcome:
    """A page has the status of the file that most needs the user's attention."""
    order: tuple[Status, ...] = ("changed", "done", "edited", "approved", "up-to-date", "skipped")
    status = next(s for s in order if any(verdict.status == s for verdict in verdicts))
    message = "; ".join(filter(None, [remark, *(verdict.message for verdict in verdicts)]))
    outputs = tuple(one.target.path for one in verdicts if one.target.state or one.status == "done")
    return Outcome(job.source, status, outputs, page, message, verdicts[0].notes)


def _layers_beside(name: Path) -> Path:
    candidates = [name.with_suffix(f".{ending}") for ending in LAYERED]
    return next((path for path in candidates if path.exists()), candidates[0])
