import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readings import notation, table

from photochrom import ControlError
from photochrom.controls.captions import LONGEST_TEXT, parse, read

# Each phrase is written as colour|thing, then @place, *number and <owner where it has them.
PHRASINGS = {
    "a red car and a dark green door": "red|car; dark green|door",
    "her dress is navy": "navy|dress<woman",
    "Blue sky, green grass.": "blue|sky; green|grass",
    "grey coat": "grey|coat",
    "GRAY COAT": "gray|coat",
    "#8a2f2a scarf": "#8a2f2a|scarf",
    "#F00 scarf": "#ff0000|scarf",
    "rgb(10, 20, 200) tie": "#0a14c8|tie",
    "the woman on the left in a yellow hat": "yellow|hat<woman@left",
    "two red buses": "red|buses*2",
    "3 blue chairs": "blue|chairs*3",
    "blond hair": "blond|hair",
    "she has auburn hair and green eyes": "auburn|hair<woman; green|eyes<woman",
    "a pale blue dress": "pale blue|dress",
    "a very pale pink blouse": "very pale pink|blouse",
    "deep red curtains": "deep red|curtains",
    "light-blue shirt": "light blue|shirt",
    "a sky blue dress": "sky blue|dress",
    "navy blue uniform": "navy blue|uniform",
    "olive green jacket": "olive green|jacket",
    "a reddish brown horse": "reddish brown|horse",
    "a wine-coloured dress": "wine coloured|dress",
    "cream colored walls": "cream colored|walls",
    "burgundy tie; mustard waistcoat": "burgundy|tie; mustard|waistcoat",
    "red car\nblue door": "red|car; blue|door",
    "red car blue door": "red|car; blue|door",
    "red hat & blue coat": "red|hat; blue|coat",
    "sky: blue, grass: green": "blue|sky; green|grass",
    "car = red": "red|car",
    "make the car red": "red|car",
    "Make the car red and the door green": "red|car; green|door",
    "paint the door dark green": "dark green|door",
    "the sky should be blue": "blue|sky",
    "the walls are painted yellow": "yellow|walls",
    "the sky is blue and the grass is green": "blue|sky; green|grass",
    "her hat and coat are red": "red|hat<woman; red|coat<woman",
    "the car on the right is blue": "blue|car@right",
    "the blue car on the right": "blue|car@right",
    "the left car is red": "red|car@left",
    "a green boat in the background": "green|boat@back",
    "the man's tie is red": "red|tie<man",
    "the girl\u2019s yellow ribbon": "yellow|ribbon<girl",
    "a man wearing a brown suit": "brown|suit<man",
    "a man in a brown suit and a red tie": "brown|suit<man; red|tie<man",
    "a girl with red hair": "red|hair<girl",
    "the woman in red": "red|clothes<woman",
    "a boy dressed in blue": "blue|clothes<boy",
    "a man riding a red bicycle": "|man; red|bicycle",
    "a red bus parked on a street": "red|bus; |street",
    "a brown dog lying on green grass": "brown|dog; green|grass",
    "a red rose": "red|rose",
    "a rose dress": "rose|dress",
    "an orange cat": "orange|cat",
    "a green orange": "green|orange",
    "an orange": "|orange",
    "a red brick wall": "red|brick wall",
    "a white wedding dress": "white|wedding dress",
    "a yellow brick building": "yellow|brick building",
    "a red fire hydrant": "red|fire hydrant",
    "a green traffic light": "green|traffic light",
    "a big red balloon": "red|big balloon",
    "a red and white shirt": "red|shirt",
    "the flag is red and white": "red|flag",
    "a pair of brown shoes": "brown|shoes",
    "a photo of a purple flower": "purple|flower",
    "a black and white photo of a red barn": "red|barn",
    "a wine glass": "|wine glass",
    "a tree": "|tree",
    "blue sky and grass": "blue|sky; |grass",
    "the car is not red": "|car",
    "the coat isn't green": "|coat",
    "red": "red|",
    "at sunset": "|sunset",
    "": "",
    "  ...  ": "",
}


def spell(phrase):
    def name(p):
        return p.thing + (f"@{p.place}" if p.place else "") + (f"*{p.number}" if p.number else "")

    color = phrase.shade.name if phrase.shade else ""
    return f"{color}|{name(phrase)}" + (f"<{name(phrase.owner)}" if phrase.owner else "")


@pytest.mark.parametrize(("text", "expected"), PHRASINGS.items())
def test_phrasings(text, expected):
    assert "; ".join(map(spell, parse(text))) == expected


SENTENCES = table("development") | table("held-out")
OTHER_NOTE = {"qwrt zxcv bnm", "de jas is groen"}
"""These paint nothing, as they should, but get the other of the two kinds of note."""


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(text, marks=pytest.mark.xfail(text in OTHER_NOTE, reason="kind", strict=True))
        for text in SENTENCES
    ],
)
def test_sentences(text):
    reading = read(text)
    assert notation(reading.phrases, reading.notes) == SENTENCES[text]


COLORS = st.sampled_from(["red", "dark green", "pale blue", "navy", "grey", "#8a2f2a", "burgundy"])
THINGS = st.sampled_from(["coat", "sky", "fire hydrant", "hair", "grass", "front door", "building"])
FORMS = st.sampled_from(["a {c} {t}", "{c} {t}", "the {t} is {c}", "her {c} {t}"])


@given(
    st.lists(st.tuples(COLORS, THINGS, FORMS), min_size=1, max_size=5),
    st.sampled_from([", ", " and ", ". ", "; ", "\n"]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_every_colour_finds_its_own_thing(parts, joint, case):
    text = case(joint.join(form.format(c=c, t=t) for c, t, form in parts))
    assert [(p.shade.name, p.thing) for p in parse(text)] == [(c, t) for c, t, _ in parts]


@given(st.text(max_size=60) | st.lists(st.sampled_from(" ".join(PHRASINGS).split())).map(" ".join))
def test_any_text_gives_phrases_that_say_something(text):
    try:
        phrases = parse(text)
    except ControlError:
        return
    assert all(phrase.text for phrase in phrases)


def test_long_text_is_refused():
    with pytest.raises(ControlError, match=f"limit is {LONGEST_TEXT}"):
        parse("a red car " * 200)


def test_pronouns_mean_the_very_person_who_was_named():
    coat, hat, tie = parse("the girl on the left has a red coat. Her hat is blue. His tie is green")
    assert hat.owner is coat.owner
    assert not hat.owner.implied
    assert tie.owner.implied


def test_two_people_of_one_name_are_two_owners():
    first, second = parse("a man in red and a man in blue")
    assert first.owner is not second.owner


@pytest.mark.parametrize(
    ("owner", "seen"), [("grandma", "woman"), ("my uncle", "man"), ("Anna", "person")]
)
def test_relatives_and_names_are_sought_as_people(owner, seen):
    assert parse(f"{owner}'s coat is red")[0].owner.visible_thing == seen


@pytest.mark.parametrize(
    ("text", "kind", "advice"),
    [
        ("a red hat, but no green coat", "not-understood", "no green coat"),
        ("a red hat and a gren coat", "not-understood", 'did you mean "green"'),
        ("a red hat. Grüne Uniformen", "not-english", "write in English"),
    ],
)
def test_what_is_left_out_is_reported_beside_what_is_painted(text, kind, advice):
    reading = read(text)
    assert [phrase.text for phrase in reading.phrases] == ["red hat"]
    assert [note.kind for note in reading.notes] == [kind]
    assert advice in reading.notes[0].message


@given(st.lists(st.sampled_from(sorted(set(" ".join(SENTENCES).split()))), min_size=1, max_size=14))
def test_no_words_pass_in_silence(words):
    reading = read(" ".join(words))
    assert reading.phrases or reading.notes
    for phrase in reading.phrases:
        owners = []
        while phrase := phrase.owner:
            assert all(phrase is not other for other in owners)
            assert phrase.words
            owners.append(phrase)


def test_reading_needs_no_pytorch():
    code = "from photochrom.controls.captions import parse; parse('a red dirndl'); import sys; "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)
