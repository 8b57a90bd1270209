"""The nouns that are found in a way of their own. The detector is asked about any other."""

from photochrom.model.classes import CLASSES


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


def _table(rows: dict[str, str]) -> dict[str, tuple[str, ...]]:
    return {word: _words(value) for words, value in rows.items() for word in _words(words)}


KINDS_OF_PEOPLE = ("person", "man", "woman", "boy", "girl")
MALE = _words(
    """man men boy boys gentleman gentlemen father groom husband son brother brothers grandfather
    uncle guy dad"""
)
FEMALE = _words(
    """woman women girl girls lady ladies mother bride wife daughter sister sisters grandmother
    aunt mum mom"""
)
PEOPLE = (*MALE, *FEMALE, *_words("person persons people everyone child children kid kids baby"))

CLOTHES = _words("clothes clothing outfit outfits attire")
GARMENTS = _words(
    """coat jacket suit uniform dress shirt blouse sweater vest skirt trousers shorts apron shawl
    scarf hat cap tie bow_tie collar belt glove shoe boot"""
)
"""Those that a person's parts are named after."""
WORN = (
    *GARMENTS,
    *_words(
        """gown robe overcoat tunic blazer cardigan jumper jersey waistcoat pants jeans cloak cape
        bonnet turban veil sock stocking sleeve top hoodie overalls kilt sari kimono necktie"""
    ),
)
PATTERNS = _words("stripes dots spots checks squares pattern")

EYES = _words("eye eyes iris irises")
LIPS = _words("lip lips mouth lipstick")
SKIN = _words("skin complexion")
FACES = _words("face faces")
HAIR = _words("hair curls")
FACIAL_HAIR = _words("beard moustache mustache whiskers sideburns")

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

EVERYDAY = (
    *CLASSES,
    *KINDS_OF_PEOPLE[1:],
    *_words("hair arm toy bag door window curtain lamp picture sign box building tree"),
)
"""Names that compete for a box: it is not a cat if "dog" fits it far better."""


def singulars(noun: str) -> tuple[str, ...]:
    """The noun, and what it would be without a plural's ending."""
    return noun, noun.removesuffix("s"), noun.removesuffix("es")


def is_one_of(noun: str, nouns: tuple[str, ...]) -> bool:
    return any(form in nouns for form in singulars(noun))
