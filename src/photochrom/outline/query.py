"""`Query`: the words that single out things in a photo."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    noun: str
    """In lower case, with any adjectives: "bow tie", "old woman", "sky"."""
    place: str | None = None
    """Left, right, middle, top, bottom, front or back."""
    number: int | None = None
    plural: bool = False
    definite: bool = False
    """Whether an article or a possessive singles it out: "a car" is one, "car" is any."""
    owner: "Query | None" = None
    """Who wears or has it."""
    color: tuple[float, float] | None = None
    """The chroma that it has now, as in "the blue shirt"."""
    implied: bool = False
    """Whether only a pronoun names this owner, so that a photo's one person will do."""

    @property
    def head(self) -> str:
        return self.noun.rpartition(" ")[2]

    @property
    def is_single(self) -> bool:
        if self.number is not None:
            return self.number == 1
        return not self.plural and (self.definite or self.place is not None)
