"""The nouns that are found in a way of their own. The detector is asked about any other.

They are singular, except in `PATTERNS` and `MATERIAL_NOUNS`: "trees" are foliage, but a tree is
an object.
"""

import re

from photochrom.model.classes import CLASSES, COCO_CLASSES


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


def _table(rows: dict[str, str]) -> dict[str, tuple[str, ...]]:
    return {word: _words(value) for words, value in rows.items() for word in _words(words)}


KINDS_OF_PEOPLE = ("person", "man", "woman", "boy", "girl")
MALE = _words("man boy gentleman father groom husband son brother grandfather uncle guy dad")
FEMALE = _words("woman girl lady mother bride wife daughter sister grandmother aunt mum mom")
PEOPLE = (*MALE, *FEMALE, *_words("person child kid baby"))

CLOTHES = _words("clothes clothing outfit attire")
GARMENTS = _words(
    """coat jacket suit uniform dress shirt blouse sweater vest skirt trousers shorts apron shawl
    scarf hat cap tie bow_tie collar belt glove shoe boot"""
)
"""Those that a person's parts are named after."""
ON_THE_BODY = _words(
    """coat jacket suit uniform dress shirt blouse sweater vest skirt trousers shorts gown robe
    overcoat tunic blazer cardigan jumper jersey waistcoat pants jeans cloak cape top hoodie
    overalls kilt sari kimono collar sleeve"""
)
"""Garments, and parts of them, that nearly every sitter has one of."""
WORN = (*GARMENTS, *ON_THE_BODY, *_words("bonnet turban veil sock stocking necktie"))
WORN_OVER = _words("collar apron shawl")
NOT_COVERING = (*KINDS_OF_PEOPLE, *_words("arm coat shirt dress trousers"))
"""Names whose box may lie in a garment's, though nothing covers the garment there."""
PATTERNS = _words("stripes dots spots checks squares pattern")

SEATS = _words("bench chair couch bed table horse elephant bicycle motorcycle boat")
"""The common objects that people sit on or at."""

EYES = _words("eye iris")
LIPS = _words("lip mouth lipstick")
SKIN = _words("skin complexion")
HAIR = _words("hair curl")

_GROUND = "road floor sand grass snow"
MATERIAL_NOUNS = _table(
    {
        "sky skies": "sky",
        "water sea ocean lake river pond waves stream": "water",
        "grass lawn meadow pasture field fields": "grass",
        "trees foliage forest woods bushes hedge": "trees",
        "mountain mountains hill hills rocks cliff cliffs": "rock",
        "sand beach": "sand",
        "snow": "snow",
        "road street pavement sidewalk path": "road",
        "floor": "floor",
        "ground": _GROUND,
        "wall walls wallpaper": "wall",
        "ceiling": "ceiling",
        "buildings": "building",
        "background backdrop": f"wall ceiling sky water trees rock building {_GROUND}",
    }
)
"""The colorizer's materials that each noun means."""
FALLBACK_MATERIALS = _table({"road": "floor sand", "floor": "road", "wall": "building"})
"""What a noun may mean where its own material is absent: a dirt road is sand."""

COMMON = {name: name for name in COCO_CLASSES} | {
    word: name
    for word, (name,) in _table(
        {
            "automobile": "car",
            "bike": "bicycle",
            "motorbike": "motorcycle",
            "aeroplane plane aircraft": "airplane",
            "lorry": "truck",
            "ship": "boat",
            "necktie": "tie",
            "purse": "handbag",
            "sports_ball": "ball",
            "racket tennis_racquet": "tennis_racket",
            "mug": "cup",
            "orange": "orange_fruit",
            "doughnut": "donut",
            "sofa": "couch",
            "dining_table": "table",
            "tv": "television",
            "remote": "remote_control",
            "phone mobile_phone": "cell_phone",
            "fridge": "refrigerator",
            "teddy": "teddy_bear",
        }
    ).items()
}
"""The nouns that DETR knows, each with its name for the class."""

EVERYDAY = (
    *CLASSES,
    *KINDS_OF_PEOPLE[1:],
    *_words("hair arm toy bag door window curtain lamp picture sign box building tree"),
)
"""Names that compete for a box: it is not a cat if "dog" fits it far better."""


_PAIRS = _words("clothes trousers pants jeans shorts overalls glasses scissors skis")
_IRREGULAR = _table(
    {
        "people everyone": "person",
        "men": "man",
        "women": "woman",
        "gentlemen": "gentleman",
        "children": "child",
        "wives": "wife",
        "knives": "knife",
        "leaves": "leaf",
        "scarves": "scarf",
        "buses": "bus",
        "irises iris": "iris",
    }
)


def singular(noun: str) -> str:
    """The detector would answer a plural with one box round the whole group."""
    adjectives, space, head = noun.rpartition(" ")
    if head in _IRREGULAR:
        head = _IRREGULAR[head][0]
    elif head not in _PAIRS:
        head = re.sub(r"(?<=\w\w)ies$", "y", head)
        head = re.sub(r"(?<=ss|sh|ch)es$|(?<=x)es$|(?<=[^su])s$", "", head)
    return adjectives + space + head
