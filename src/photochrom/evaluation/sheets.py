"""Contact sheets."""

from PIL import Image, ImageDraw

from photochrom.photo.color import Pixels

_TITLE = 22


def contact_sheet(columns: dict[str, dict[int, Pixels]], side: int = 160) -> Image.Image:
    """`columns` maps each title to its pictures, by the number of their row."""
    rows = sorted({row for pictures in columns.values() for row in pictures})
    sheet = Image.new("RGB", (side * max(len(columns), 1), _TITLE + side * len(rows)), "#222")
    for index, (title, pictures) in enumerate(columns.items()):
        ImageDraw.Draw(sheet).text((index * side + 4, 4), title, "white", font_size=13)
        for row, picture in pictures.items():
            small = Image.fromarray(picture).resize((side - 2, side - 2))
            sheet.paste(small, (index * side, _TITLE + side * rows.index(row)))
    return sheet
