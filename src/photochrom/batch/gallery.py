"""A static before-and-after page, for reviewing a run."""

import hashlib
import html
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from PIL import Image

from photochrom.batch.jobs import Outcome
from photochrom.errors import PhotoError
from photochrom.photo.atomic import replacing
from photochrom.photo.formats import LAYERED, extension
from photochrom.photo.reading import read_photo
from photochrom.photo.writing import to_8_bits

NAME = "gallery.html"
_THUMBNAILS = ".gallery"
_THUMBNAIL_PIXELS = 300_000
_MARK = '<!doctype html><meta name="generator" content="Photochrom">'
_HEAD = """
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<meta name="viewport" content="width=device-width">
<title>Photochrom: before and after</title>
<style>
body { margin: 2rem auto; max-width: 84rem; padding: 0 1rem; background: #232323; color: #ddd;
  font: 1rem/1.4 system-ui, sans-serif }
section { margin: 2.5rem 0 } h2 { font-size: 1rem; overflow-wrap: anywhere } p { color: #e8c07d }
div { display: grid; gap: .5rem; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)) }
img { width: 100%; max-height: 34rem; object-fit: contain; object-position: left top }
</style>
<h1>Before and after</h1>
"""


def check_free(folder: Path) -> None:
    page = folder / NAME
    if page.exists() and not page.read_bytes().startswith(_MARK.encode()):
        raise PhotoError(f"{page} exists and Photochrom did not make it; move it away")


def write_gallery(folder: Path, outcomes: Iterable[Outcome]) -> Path:
    sections = [_section(folder, outcome) for outcome in outcomes]
    with replacing(folder / NAME) as partial:
        partial.write_text(_MARK + _HEAD + "".join(sections), "utf-8", "replace")
    return folder / NAME


def _section(folder: Path, outcome: Outcome) -> str:
    flat = [path for path in outcome.outputs if extension(path) not in LAYERED] or outcome.outputs
    remarks = [remark for remark in (outcome.message, *outcome.notes) if remark]
    figures = []

    def image(path: Path, page: int, label: str) -> str:
        return f'<img src="{_thumbnail(folder, path, page)}" alt="{label}" loading="lazy">'

    try:
        if flat:
            figures.append(image(outcome.source, outcome.page, "Before"))
        for path in flat:
            link = quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
            figures.append(f'<a href="./{link}">{image(path, 0, "After")}</a>')
    except PhotoError as error:
        remarks.append(str(error))
    said = "".join(f"<p>{html.escape(remark)}</p>" for remark in remarks)
    title = html.escape(str(outcome.source))
    return f"<section><h2>{title}</h2>{said}<div>{''.join(figures)}</div></section>\n"


def _thumbnail(folder: Path, picture: Path, page: int) -> str:
    """A JPEG that any browser shows, made again only when its picture is newer."""
    digest = hashlib.sha256(os.fsencode(os.path.relpath(picture, folder))).hexdigest()[:16]
    name = f"{_THUMBNAILS}/{digest}-{page}.jpg"
    target = folder / name
    if not target.exists() or target.stat().st_mtime < picture.stat().st_ctime:
        small = to_8_bits(read_photo(picture, page).within(_THUMBNAIL_PIXELS).rgb())
        with replacing(target) as partial:
            Image.fromarray(small).save(partial, "JPEG", quality=85)
    return name
