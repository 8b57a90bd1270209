"""What the grammar knows of nouns, verbs and adjectives: two dictionaries and a few lists."""

import re
from collections.abc import Container, Mapping
from functools import cache, lru_cache

from photochrom.controls.colors import Surface


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MALE_RELATIVES = word_set(
    """father dad daddy papa grandfather grandpa grandad granddad husband brother son grandson
    uncle nephew"""
)
_FEMALE_RELATIVES = word_set(
    """mother mum mom mummy mommy mama grandmother grandma granny gran nana wife sister daughter
    granddaughter aunt auntie niece"""
)
RELATIVES = _MALE_RELATIVES | _FEMALE_RELATIVES
MALE = _MALE_RELATIVES | word_set(
    """man boy guy lad gentleman groom king prince priest monk policeman fisherman airman fireman
    postman businessman cowboy schoolboy waiter male"""
)
FEMALE = _FEMALE_RELATIVES | word_set(
    "woman girl lady bride bridesmaid queen princess nun maid schoolgirl waitress actress female"
)
_EITHER = word_set(
    """person child kid baby infant toddler teenager adult parent cousin friend twin couple family
    crowd soldier sailor officer pilot guard captain nurse doctor teacher student pupil worker
    farmer miner driver rider cyclist player pitcher batter catcher skier surfer skater
    skateboarder snowboarder runner dancer singer musician actor chef cook clerk passenger"""
)


def _plural_of(person: str) -> str:
    for ending, plural in (("man", "men"), ("child", "children"), ("wife", "wives")):
        if person.endswith(ending):
            return person.removesuffix(ending) + plural
    return re.sub(r"(?<=[^aeiou])y$", "ie", person) + ("es" if person.endswith("s") else "s")


_ONE_PERSON = MALE | FEMALE | _EITHER
PEOPLE = _ONE_PERSON | {"people", *map(_plural_of, _ONE_PERSON)}

_CLOTH = word_set(
    """clothes clothing outfit costume attire gear uniform suit tuxedo coat overcoat raincoat
    greatcoat jacket blazer parka anorak tunic cloak cape poncho shawl robe gown dress frock sari
    kimono pinafore apron smock skirt kilt petticoat shirt tshirt blouse bodice corset top sweater
    sweatshirt hoodie jumper pullover cardigan jersey vest waistcoat trousers pants jeans slacks
    shorts breeches overalls dungarees leggings tights pyjamas pajamas swimsuit wetsuit bikini
    leotard trunks hat cap bonnet beret turban hood veil headscarf headdress headband bandana
    scarf tie necktie bowtie cravat collar sleeve cuff lapel sash ribbon bow glove mitten sock
    stocking"""
)
_WORN = _CLOTH | word_set(
    """helmet crown mask belt suspenders braces shoe boot sandal slipper sneaker heels glasses
    sunglasses spectacles goggles necklace earring bracelet brooch medal badge backpack lipstick"""
)
_BODY_SURFACES: dict[str, Surface] = {
    **dict.fromkeys(word_set("hair beard moustache mustache whiskers sideburns"), "hair"),
    **dict.fromkeys(word_set("eyebrows curls braid braids plaits ponytail mane fur"), "hair"),
    **dict.fromkeys(word_set("eye eyes iris irises"), "iris"),
    **dict.fromkeys(word_set("skin complexion face faces hand hands arms legs neck"), "skin"),
}
_BODY_PARTS = word_set("lip mouth cheek nose nail").union(_BODY_SURFACES)
SURFACES: dict[str, Surface] = {
    **dict.fromkeys((*_CLOTH, *map(_plural_of, _CLOTH)), "cloth"),
    **_BODY_SURFACES,
}

PART_ADJECTIVES = {
    "haired": "hair",
    "headed": "hair",
    "bearded": "beard",
    "eyed": "eyes",
    "skinned": "skin",
    "faced": "face",
    "cheeked": "cheeks",
    "lipped": "lips",
    "coated": "coat",
    "shirted": "shirt",
    "suited": "suit",
    "uniformed": "uniform",
    "hatted": "hat",
    "sleeved": "sleeves",
    "collared": "collar",
    "clad": "clothes",
    "roofed": "roof",
    "walled": "walls",
}
"""After a colour, each names the part that has it: "a red-haired girl"."""

ANIMALS = word_set("dog puppy cat kitten horse pony donkey cow sheep goat bird bear elephant")
"""They, and not a person named before them, have the collar in "a dog with a red collar"."""
GROUPS = word_set("pair couple group bunch row herd flock crowd team lot set pile stack field")
"""In "a pair of shoes", the thing is the shoes."""
FABRICS = word_set("silk satin velvet wool cotton linen lace tweed felt leather cloth brick")
"""In "a dress of blue silk", the thing is the dress."""
PICTURES = word_set("photo photograph picture image scene side")
NOUNS_IN_ING = word_set(
    """building ceiling clothing painting drawing railing stocking ring wing swing string spring
    icing frosting topping siding bedding lining lighting flooring evening morning wedding
    crossing fencing carving"""
)
"""These stay nouns after another noun, though they could be verbs: "a brick building"."""
ACTIONS = word_set(
    """sit stand lie lay rest lean hang wait walk run ride drive fly float sail jump play pose
    look smile sleep graze pull pass cross go move travel grow bloom"""
)
"""These are verbs after a noun, though they could be nouns: "the bus drives past"."""
_MOSTLY_ADJECTIVES = word_set(
    """old young elderly little small long short high low wide round plain heavy thick fat wet cold
    warm cool dark full clear wild smart fine antique vintage classic giant double single woollen
    woolen plastic modern military casual great good straight clean left right"""
)


@lru_cache(maxsize=4096)
def parts_of_speech(word: str) -> Mapping[str, tuple[str, ...]]:
    """What `word` can be (NOUN, VERB, ADJ, ADV), each with its dictionary forms."""
    from lemminflect import getAllLemmas

    return dict(getAllLemmas(word))


@cache
def _spelling_dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker().word_frequency.dictionary)


def is_english(word: str) -> bool:
    """The large dictionary is slow to load, so it is asked last."""
    if word in PEOPLE or is_personal(word) or parts_of_speech(word) or word.isdecimal():
        return True
    return (len(word) <= 2 and word.isascii()) or word in _spelling_dictionary()


def singular(noun: str) -> str:
    return "person" if noun == "people" else parts_of_speech(noun).get("NOUN", (noun,))[0]


def is_worn(word: str) -> bool:
    return word in _WORN or singular(word) in _WORN


def is_personal(word: str) -> bool:
    """Whether it names something worn, or a part of the body."""
    return is_worn(word) or word in _BODY_PARTS or singular(word) in _BODY_PARTS


def is_plural(word: str) -> bool:
    irregular = word in ("people", "children", "sheep", "cattle", "geese", "feet", "teeth")
    return irregular or bool(re.search(r"[^su]s$", word)) or (word in PEOPLE and word[-3:] == "men")


def is_adjective(word: str) -> bool:
    """One that can also be a noun, such as "plane" or "uniform", is mostly taken as the noun."""
    if word in PART_ADJECTIVES or word in _MOSTLY_ADJECTIVES:
        return True
    forms = parts_of_speech(word)
    return "ADJ" in forms and "NOUN" not in forms and word not in PEOPLE


def is_inflected_verb(word: str) -> bool:
    """Whether it can be a verb other than in its dictionary form: "rides", "rode", "riding"."""
    return word not in parts_of_speech(word).get("VERB", (word,))
