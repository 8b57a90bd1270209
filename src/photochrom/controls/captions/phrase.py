"""`Phrase`: one thing that a caption names."""

from dataclasses import dataclass, field

from photochrom.controls.captions import vocabulary
from photochrom.controls.colors import Shade, Surface


@dataclass
class Phrase:
    """One thing that a caption names."""

    words: list[str] = field(default_factory=list)
    """Its adjectives and nouns, in lower case. A colour that stands alone has none."""
    shade: Shade | None = None
    place: str | None = None
    """One of left, right, middle, top, bottom, front and back."""
    number: int | None = None
    definite: bool = False
    """Whether an article or a possessive singles it out: "a car" is one, "car" is any."""
    owner: "Phrase | None" = None
    """Who wears or has it: "the woman on the left", for her yellow hat."""
    ignored: list[Shade] = field(default_factory=list)
    """Further colours, as in "a red and white shirt"."""
    current: Shade | None = None
    """The colour that it has now, which picks it out: blue, in "make the blue shirt yellow"."""
    implied: bool = False
    """Whether only a pronoun names it. "Her" gives "woman", but may mean a girl or a mare."""

    @property
    def head(self) -> str:
        """The noun that says what it is: "tie", in "red bow tie"."""
        return self.words[-1] if self.words else ""

    @property
    def thing(self) -> str:
        return " ".join(self.words)

    @property
    def visible_thing(self) -> str:
        """`thing` as a photo can show it: "grandma" is a woman, and "Anna" a person."""
        if self.head in vocabulary.RELATIVES:
            return "woman" if self.head in vocabulary.FEMALE else "man"
        return "person" if self.is_name else self.thing

    @property
    def text(self) -> str:
        return " ".join([self.shade.name, *self.words] if self.shade else self.words)

    @property
    def wording(self) -> str:
        """With all of its colours."""
        shades = [shade.name for shade in (self.shade, *self.ignored) if shade]
        return " ".join(filter(None, (" and ".join(shades), self.thing)))

    @property
    def surface(self) -> Surface:
        """What to pass to `Shade.chroma_at` for this thing."""
        return vocabulary.SURFACES.get(self.head, "matte")

    @property
    def is_plural(self) -> bool:
        return vocabulary.is_plural(self.head) if self.number is None else self.number > 1

    @property
    def is_name(self) -> bool:
        """Whether it is a lone word with no article or colour, and no common noun."""
        if len(self.words) != 1 or self.definite or self.shade or self.is_personal:
            return False
        return self.head not in vocabulary.PEOPLE and not vocabulary.parts_of_speech(self.head)

    @property
    def is_person(self) -> bool:
        return self.head in vocabulary.PEOPLE or self.is_name

    @property
    def is_personal(self) -> bool:
        """Whether it is worn, or is a part of the body."""
        return vocabulary.is_personal(self.head)

    def paint(self, shades: tuple[Shade, ...]) -> None:
        """Gives it colours. One that it had already becomes `current`."""
        self.current = self.shade or self.current
        self.shade, *self.ignored = shades
