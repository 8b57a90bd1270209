import copy
import json
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from filming import ffmpeg, probe, watch, write
from PIL import Image
from skimage import data

from photochrom import ControlError, Film, Hint, Moment, PhotoError, Project
from photochrom.evaluation.measures import lab
from photochrom.film import shots
from photochrom.film.carrying import between
from photochrom.film.cuts import CutFinder
from photochrom.film.motion import Frame, spans
from photochrom.film.names import default_output
from photochrom.film.reading import Source
from photochrom.film.survey import Survey
from photochrom.photo.overwriting import examine
from photochrom.photo.photo import Photo
from photochrom.project import Source as ProjectSource

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")

SIZE = 96, 72
X264 = "-c:v libx264 -crf 10 -preset veryfast"
TONE = "-f lavfi -i sine=d=0.4"


def with_cells(colorizer, cells):
    """The shipped model on a coarser grid, which is many times as fast."""
    coarse = copy.copy(colorizer)
    coarse.model = copy.copy(colorizer.model)
    coarse.model.encode = lambda photo, box=None, **_: colorizer.model.encode(photo, box, cells)
    return coarse


@pytest.fixture(scope="module")
def quick(colorizer):
    return with_cells(colorizer, 24)


@pytest.fixture(scope="module")
def fair(colorizer):
    return with_cells(colorizer, 200)


@pytest.fixture
def command(run, quick, monkeypatch):
    monkeypatch.setattr("photochrom.session.Colorizer", lambda *options: quick)
    return run


def pan(picture, count, size=SIZE, step=1):
    wide = cv2.resize(picture, (size[0] + step * count, size[1]), interpolation=cv2.INTER_AREA)
    return [wide[:, step * n : step * n + size[0]].copy() for n in range(count)]


@pytest.fixture(scope="module")
def frames(gray):
    return pan(gray, 8)


@pytest.fixture
def reel(tmp_path, frames):
    return write(tmp_path / "reel.mp4", frames)


def ab(rgb):
    return lab(np.asarray(rgb))[..., 1:]


def times(path):
    found = probe(
        path, "-select_streams", "v:0", "-show_entries", "frame=best_effort_timestamp_time"
    )
    return np.array([float(frame["best_effort_timestamp_time"]) for frame in found["frames"]])


def starts(path):
    """Of the sound and of the longest subtitle, in seconds after the first frame."""
    packets = probe(path, "-show_packets")["packets"]
    sound = next(p for p in packets if p["codec_type"] == "audio")
    text = max((p for p in packets if p["codec_type"] == "subtitle"), key=lambda p: int(p["size"]))
    return [float(packet["pts_time"]) - times(path)[0] for packet in (sound, text)]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def expected(tmp_path_factory, frames, quick):
    """The colours of the plainest film, written as PNG, which has no tags to get wrong."""
    folder = tmp_path_factory.mktemp("plain")
    Film(write(folder / "a.mkv", frames, "-c:v ffv1")).colorize(folder / "%d.png", quick)
    return np.stack([Image.open(folder / f"{n}.png") for n in range(1, len(frames) + 1)])


@pytest.mark.parametrize(
    ("name", "options", "codec", "stated"),
    [
        ("a.mp4", f"{X264} -pix_fmt yuv420p", None, {"codec_name": "h264", "pix_fmt": "yuv420p"}),
        ("full.mov", f"{X264} -pix_fmt yuvj420p", None, {"color_range": "tv"}),
        ("deep.mkv", f"{X264} -pix_fmt yuv420p10le", None, {"pix_fmt": "yuv420p10le"}),
        ("b-frames.avi", "-c:v mpeg4 -q:v 1 -bf 2", "prores", {"codec_tag_string": "apch"}),
        ("packed.avi", "-c:v rawvideo -pix_fmt uyvy422", "ffv1", {"color_range": "tv"}),
        ("rgb.mov", "-c:v png -pix_fmt rgb48be", "ffv1", {"pix_fmt": "yuv444p16le"}),
        ("late.ts", f"{X264} -pix_fmt yuv420p", None, {"start_time": "0.000000"}),
    ],
)
def test_formats(tmp_path, frames, quick, expected, name, options, codec, stated):
    source = write(tmp_path / name, frames, options)
    output = default_output(source, codec)
    assert Film(source).colorize(output, quick, codec=codec) == ()
    (video,) = probe(output)["streams"]
    tags = {"color_primaries": "bt709", "color_space": "smpte170m", "r_frame_rate": "24/1"}
    assert {key: video.get(key) for key in stated | tags} == stated | tags
    shown = watch(output, SIZE)
    assert np.abs(lab(shown)[..., 0] - lab(watch(source, SIZE))[..., 0]).mean() < 0.8
    assert np.abs(ab(shown) - ab(expected)).mean() < 0.3 * np.abs(ab(expected)).mean()
    assert names(tmp_path) == sorted([name, output.name])
    assert examine(output).state == "untouched"


def test_the_model_sees_square_pixels(tmp_path, frames, quick, expected):
    source = write(
        tmp_path / "a.mkv", frames, "-vf scale=192:72:flags=neighbor,setsar=1/2 -c:v ffv1"
    )
    film = Film(source)
    film.colorize(tmp_path / "b.mp4", quick)
    assert film.size == SIZE and np.array_equal(film.frame(0), frames[0])
    assert probe(tmp_path / "b.mp4")["streams"][0]["sample_aspect_ratio"] == "1:2"
    shown = ab(watch(tmp_path / "b.mp4", (192, 72)))[:, :, ::2]
    assert np.abs(shown - ab(expected)).mean() < 0.3 * np.abs(ab(expected)).mean()


def test_high_definition_has_its_own_matrix(tmp_path, gray, quick):
    source = write(tmp_path / "a.mp4", pan(gray, 1, (1280, 100)))
    for name, codec in (("b.mkv", "ffv1"), ("%d.png", None)):
        Film(source).colorize(tmp_path / name, quick, saturation=3, codec=codec)
    assert probe(tmp_path / "b.mkv")["streams"][0]["color_space"] == "bt709"
    exact = np.asarray(Image.open(tmp_path / "1.png"), int)
    assert np.abs(watch(tmp_path / "b.mkv", (1280, 100))[0] - exact).max() <= 2


def test_lossless_keeps_every_level_even_beyond_white(tmp_path, quick):
    ramp = "nullsrc=s=128x8:d=0.08,format=yuv420p10le,geq=lum=X*8+Y:cb=512:cr=512"
    ffmpeg("-f lavfi -i", ramp, "-c:v ffv1", tmp_path / "a.mkv")
    Film(tmp_path / "a.mkv").colorize(tmp_path / "b.mkv", quick, codec="ffv1", saturation=0)
    before, after = (
        ffmpeg("-i", tmp_path / name, "-vf extractplanes=y -f rawvideo -")
        for name in ("a.mkv", "b.mkv")
    )
    assert len(set(np.frombuffer(before, "<u2"))) == 1024 and before == after


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation(tmp_path, reel, quick, degrees):
    turned = tmp_path / "turned.mp4"
    ffmpeg("-i", reel, f"-c copy -metadata:s:v rotate={degrees}", turned)
    if "side_data_list" not in probe(turned)["streams"][0]:  # FFmpeg 6 has another option
        ffmpeg(f"-display_rotation {degrees} -i", reel, "-c copy", turned)
    film = Film(turned)
    assert film.size == (SIZE if degrees == 180 else SIZE[::-1])
    film.colorize(tmp_path / "b.mp4", quick)
    before, after = (lab(watch(p, film.size))[..., 0] for p in (turned, tmp_path / "b.mp4"))
    assert np.abs(before - after).mean() < 1


@pytest.mark.parametrize(
    ("order", "codec"), [("tff", None), ("bff", None), ("bff", "prores"), ("bff", "ffv1")]
)
def test_interlaced_film_keeps_its_fields(tmp_path, gray, quick, order, codec):
    options = f"-vf interlace={order}:0 -flags +ildct+ilme -c:v mpeg2video -q:v 1"
    source = write(tmp_path / "a.mpg", pan(gray, 8, step=3), options, rate=50)
    output = default_output(source, codec)
    Film(source).colorize(output, quick, codec=codec)
    flags = {
        (f["interlaced_frame"], f["top_field_first"])
        for f in probe(output, "-show_frames")["frames"]
    }
    assert flags == {(1, order == "tff")}
    assert np.abs(lab(watch(output, SIZE)) - lab(watch(source, SIZE)))[..., 0].mean() < 1.5


def test_odd_sizes_and_black_bars(tmp_path, frames, quick):
    barred = [np.pad(frame, ((0, 1), (24, 25)), constant_values=12) for frame in frames]
    Film(write(tmp_path / "a.mkv", barred, "-c:v ffv1")).colorize(tmp_path / "b.mp4", quick)
    shown = ab(watch(tmp_path / "b.mp4", (146, 74)))
    assert np.abs(shown[:, :, :16]).mean() < 0.2 and np.abs(shown[:, :, -16:]).mean() < 0.2
    assert np.abs(shown[:, :, 24:120]).mean() > 3
    (shot,) = Survey.of(Source(tmp_path / "a.mkv")).shots
    assert shot.box == pytest.approx((24, 0, 120, 72), abs=2)


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_variable_rate_across_a_cut(tmp_path, gray, quick, ending):
    uneven = "-vf settb=1/1000,setpts=N*40+N*N*3 -fps_mode passthrough -enc_time_base 1/1000"
    both = pan(gray, 7) + pan(data.camera(), 7)
    source = write(tmp_path / f"a.{ending}", both, X264, uneven, "-pix_fmt yuv420p")
    film = Film(source)
    film.colorize(tmp_path / f"b.{ending}", quick)
    assert film.cuts == [pytest.approx(0.427)]
    assert times(tmp_path / f"b.{ending}") == pytest.approx(times(source))


@pytest.mark.parametrize(
    ("given", "made"), [("mkv", "mkv"), ("mp4", "mp4"), ("mp4", "mkv"), ("mkv", "mp4")]
)
def test_sound_subtitles_chapters_and_tags_pass_through(tmp_path, frames, quick, given, made):
    (tmp_path / "a.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nGrüße\n", "utf-8")
    chapter = ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=3\ntitle=Beach\n"
    (tmp_path / "a.txt").write_text(chapter)
    source = write(
        tmp_path / f"a.{given}",
        frames,
        *(TONE, "-i", tmp_path / "a.srt", "-i", tmp_path / "a.txt", X264, "-c:a aac"),
        f"-c:s {'srt' if given == 'mkv' else 'mov_text'} -pix_fmt yuv420p",
        "-metadata title=Été -metadata location=+48.8+002.3/ -metadata:s:a language=fra",
    )
    output = tmp_path / f"b.{made}"
    assert Film(source).colorize(output, quick, strip_private=made != given) == ()
    sound = "-map a -c copy -f data -"
    assert ffmpeg("-i", output, sound) == ffmpeg("-i", source, sound)
    assert ffmpeg("-i", output, "-map s -f srt -").decode().split()[-1] == "Grüße"
    assert starts(output) == pytest.approx(starts(source), abs=0.002)
    found = probe(output)
    tags = {name.lower(): value for name, value in found["format"]["tags"].items()}
    assert (tags["title"], "location" in tags) == ("Été", made == given)
    assert found["streams"][1]["tags"]["language"] == "fra"
    assert found["chapters"][0]["tags"]["title"] == "Beach"


def test_sound_that_does_not_fit_is_encoded(tmp_path, frames, quick):
    source = write(tmp_path / "a.avi", frames, TONE, "-c:v mjpeg -c:a pcm_u8")
    (note,) = Film(source).colorize(tmp_path / "b.mp4", quick)
    assert "pcm_u8" in note and "aac" in note
    before, after = (
        np.frombuffer(ffmpeg("-i", path, "-f f32le -"), "<f4")[:16000]
        for path in (source, tmp_path / "b.mp4")
    )
    assert np.corrcoef(before, after)[0, 1] > 0.98


def test_numbered_frames(tmp_path, frames, command):
    scans = tmp_path / "100% scans"
    scans.mkdir()
    for number, frame in enumerate(frames, 97):
        Image.fromarray(frame * np.uint16(257)).save(scans / f"f{number:04}.tif")
    pattern, color = scans / "f%04d.tif", tmp_path / "color"
    assert command("colorize", pattern, "--fps", "18")[0] == 0
    assert times(tmp_path / "100% scans-color.mp4") == pytest.approx(np.arange(8) / 18, abs=1e-4)
    assert command("colorize", pattern, "-o", color / "%03d.png")[:2] == (0, f"{color}/%03d.png\n")
    assert names(color) == [f"{number:03}.png" for number in range(97, 105)]
    assert cv2.imread(str(color / "097.png"), cv2.IMREAD_UNCHANGED).dtype == np.uint16
    assert "is an original" in command("colorize", pattern, "-o", pattern, "--overwrite")[2]
    (scans / "f0100.tif").unlink()
    assert "f0100.tif is missing" in command("colorize", pattern, "-o", tmp_path / "x.mp4")[2]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", X264),
        ("a.mov", f"{X264} -movflags faststart"),
        ("a.mkv", X264),
        ("a.avi", "-q:v 1"),
        ("intra.avi", "-c:v mjpeg -strict -1"),
        ("intra.mkv", "-c:v mjpeg -strict -1"),
    ],
)
def test_truncated_and_damaged_films(tmp_path, gray, command, name, options):
    source = write(tmp_path / name, pan(gray, 30, step=3), options, "-pix_fmt yuv420p -g 5")
    whole, middle = source.read_bytes(), source.stat().st_size // 2
    garbled = whole[:middle] + bytes(3000) + whole[middle + 3000 :]
    for broken in (whole[: len(whole) * 9 // 10], garbled, b"", b"not a film"):
        source.write_bytes(broken)
        status, _, errors = command("colorize", source)
        assert status == 1 and ("truncated" in errors or "damaged" in errors)
        assert names(tmp_path) == [name]


def test_the_manual(tmp_path, reel, frames, command, monkeypatch):
    """Its examples need a film, so they are fenced as `shell` and `py`, and run here.

    Other tests follow the controls, which is slow.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("photochrom.film.steering.Steering.overlay", lambda *_: None)
    write(reel, frames, rate=2)
    Path("scans").mkdir()
    Image.fromarray(frames[0]).save("scans/0001.tif")
    page = (Path(__file__).parents[1] / "docs/film.md").read_text("utf-8")
    for line in "".join(re.findall(r"```shell\n(.*?)```", page, re.DOTALL)).splitlines():
        status, _, errors = command(*shlex.split(line)[1:])
        assert status == 0, errors
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], {})


def test_the_rule_on_replacing_files(tmp_path, reel, quick):
    film, output = Film(reel), tmp_path / "b.mkv"
    with pytest.raises(PhotoError, match="is an original"):
        film.colorize(reel, quick, overwrite=True)
    for _ in range(2):
        film.colorize(output, quick)
    output.write_bytes(edited := output.read_bytes() + b"edited")
    with pytest.raises(PhotoError, match="has changed"):
        film.colorize(output, quick, progress=pytest.fail)
    film.colorize(output, quick, overwrite=True)
    assert [path.read_bytes() for path in tmp_path.glob("photochrom-backups/*")] == [edited]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--hint 9,9,red", "need a time"),
        ("--at 0.1", "needs hints"),
        ("--at 9 --hint 9,9,red", "past the end"),
        ("--at soon --hint 9,9,red", "is not a time"),
        ("--at 0 --hint 200,9,red", "outside"),
        ("--hint 9,9,red --at 0 --at 0.1 --hint 9,9,red", "before its hints"),
        ("--variants 2", "is for photos"),
        ("--fps 18", "its own timing"),
        ("--codec prores -o b.mp4", ".mov"),
    ],
)
def test_slips_fail_before_any_work(tmp_path, reel, command, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    status, _, errors = command("colorize", reel, *options.split())
    assert status != 0 and message in errors
    assert names(tmp_path) == ["reel.mp4"]


@pytest.mark.parametrize("killed_at", [20, 34])
def test_resuming_gives_the_same_film(tmp_path, gray, quick, monkeypatch, killed_at):
    monkeypatch.setattr(shots, "_KEYS_IN_A_PART", 2)
    film = Film(write(tmp_path / "a.mp4", pan(gray, 28) + pan(data.camera(), 12), rate=4))
    steps = []

    def kill(count):
        steps.append(count)
        if sum(steps) > killed_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        film.colorize(tmp_path / "b.mp4", quick, progress=kill)
    assert not (tmp_path / "b.mp4").exists()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".*/part-*")}
    assert len(finished) == {20: 1, 34: 4}[killed_at]

    def check(count):
        steps.append(count)
        assert all(path.stat().st_mtime_ns == time for path, time in finished.items())

    steps.clear()
    film.colorize(tmp_path / "b.mp4", quick, progress=check)
    film.colorize(tmp_path / "c.mp4", quick)
    assert sum(steps) == len(film) and names(tmp_path) == ["a.mp4", "b.mp4", "c.mp4"]
    assert np.array_equal(*(watch(tmp_path / name, SIZE) for name in ("b.mp4", "c.mp4")))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open.mp4", f"{X264} -x264-params open-gop=1:keyint=12"),
        ("a.ts", "-c:v mpeg2video -bf 2"),
        ("a.avi", "-c:v mpeg4 -bf 2"),
    ],
)
def test_seeking_is_exact(tmp_path, gray, name, options):
    survey = Survey.of(Source(write(tmp_path / name, pan(gray, 50), options, "-pix_fmt yuv420p")))
    every = list(survey.lumas(0, 50))
    for start in (1, 11, 12, 13, 35, 47):
        assert np.array_equal(list(survey.lumas(start, start + 3)), every[start : start + 3])


def test_cuts_are_found_but_not_flashes_fades_or_fast_pans(gray):
    size, random = (128, 96), np.random.default_rng(0)
    flashed = pan(gray, 12, size)
    flashed[5] = np.full_like(flashed[5], 250)
    fading = [
        np.uint8(frame * (1 - n / 16)) for n, frame in enumerate(pan(data.camera(), 20, size)[:16])
    ]
    mirrored = [frame[:, ::-1] for frame in flashed[:5]]  # it has the same histogram
    finder = CutFinder()
    for frame in [*flashed, *mirrored, *pan(Photo(data.coffee()).gray, 12, size, 9), *fading]:
        finder.add(
            np.uint8(
                (frame * random.normal(1, 0.05) + random.normal(0, 2, frame.shape)).clip(0, 255)
            )
        )
    assert finder.cuts() == [12, 17, 29]


def test_colours_are_chosen_after_a_fade(tmp_path, gray):
    fading = [np.uint8(frame * min(n / 8, 1)) for n, frame in enumerate(pan(gray, 14))]
    (shot,) = Survey.of(Source(write(tmp_path / "a.mp4", fading))).shots
    assert 4 <= shot.opening <= 8


def test_a_fast_thing_leaves_no_trail():
    ground = cv2.resize(data.grass(), (160, 120), interpolation=cv2.INTER_AREA) // 3 + 130
    boxes = [np.s_[50:70, 20 + 7 * n : 28 + 7 * n] for n in range(9)]
    frames, truths = [], []
    for number, box in enumerate(boxes):
        view, chroma = ground.copy(), np.full((120, 160, 2), (-0.2, 0.2), np.float32)
        view[box], chroma[box] = 40, (0.3, 0.1)
        frames.append(Frame(number, view))
        truths.append(chroma)
    (span,) = spans(frames, {8})
    carried = between(span, truths[0], truths[-1])
    for box, chroma, truth in zip(boxes[1:], carried, truths[1:], strict=True):
        is_wrong = np.linalg.norm(chroma - truth, axis=-1) > 0.2
        assert is_wrong[box].mean() < 0.3 and is_wrong.sum() < is_wrong[box].size


def test_a_worn_pan_is_steady(tmp_path, truth, run, monkeypatch):
    monkeypatch.setattr("photochrom.evaluation.film.PAIRS", 3)
    (folder := tmp_path / "clips").mkdir()
    Image.fromarray(truth).save(folder / "a.png")
    assert run("evaluate", folder, "--film", "-o", tmp_path)[0] == 0
    measures = json.loads((tmp_path / "measures.json").read_text())["all pans"]
    ratios = {name: value / measures["single"][name] for name, value in measures["film"].items()}
    assert ratios["flicker"] < 0.3 and ratios["drift"] < 0.5
    assert ratios["colorfulness"] > 0.9 and ratios["delta_e"] < 1.05


def suit(frame, shift=0):
    """The mean ab of a part of the astronaut's suit, in a frame of 200 pixels a side."""
    return ab(frame[140:155, 32 + shift : 48 + shift]).mean((0, 1))


def test_a_hint_holds_both_ways_behind_a_passer_by_but_not_across_a_cut(tmp_path, gray, fair):
    still = cv2.resize(gray, (200, 200), interpolation=cv2.INTER_AREA)
    passer = cv2.resize(data.brick(), (110, 110), interpolation=cv2.INTER_AREA)
    shot = [still.copy() for _ in range(33)]
    for number, top in zip(range(13, 24), np.abs(np.arange(-5, 6)) * 15 + 90, strict=True):
        shot[number][top:, :110] = passer[: 200 - top]
    other = [cv2.resize(data.camera(), (200, 200))] * 4
    film = Film(write(tmp_path / "a.mp4", shot + other + shot[:4], rate=6))
    film.colorize(tmp_path / "b.mp4", fair, moments=[Moment(1.5, [Hint(40, 148, "#2050c0")])])
    shown = watch(tmp_path / "b.mp4", (200, 200))
    assert film.cuts == pytest.approx([33 / 6, 37 / 6])
    assert suit(shown[9])[1] < -30
    for number in (0, 5, 12, 24, 32):
        assert np.linalg.norm(suit(shown[number]) - suit(shown[9])) < 10
    assert suit(shown[18])[1] > -12 and suit(shown[38])[1] > -12


def test_an_editor_project_and_a_later_hint(tmp_path, gray, fair, command, monkeypatch):
    monkeypatch.setattr("photochrom.session.Colorizer", lambda *options: fair)
    monkeypatch.chdir(tmp_path)
    still = cv2.resize(gray, (200, 200), interpolation=cv2.INTER_AREA)
    source = write(Path("a.mp4"), [np.roll(still, n, 1) for n in range(12)], rate=6)
    assert command("frame", source, "--at", "0:00.5", "-o", "frame.png")[0] == 0
    session, mask = fair.open("frame.png"), np.zeros((200, 200), np.uint8)
    mask[130:165, 25:60] = 255
    result = session.paint(session.colorize()[0], mask, "#20a040")
    with open("frame.photochrom", "wb") as file:
        Project.of(ProjectSource("frame.png", Path("frame.png").read_bytes()), result).write(file)
    options = "--at 0.5 --project frame.photochrom --at 1.5 --hint 59,25,blue".split()
    assert command("colorize", source, *options)[0] == 0
    shown = watch(Path("a-color.mp4"), (200, 200))
    for number in (0, 3, 11):
        assert suit(shown[number], number)[0] < -25
        assert ab(shown[number, 20:30, 45 + number : 55 + number])[..., 1].mean() < -10
    elsewhere = Film(write(Path("b.mp4"), [cv2.resize(data.camera(), (200, 200))]))
    with pytest.raises(ControlError, match="is not of the frame"):
        elsewhere.colorize("c.mp4", fair, moments=[Moment(0, project="frame.photochrom")])


def test_words_and_references_apply_to_every_shot(tmp_path, truth, gray, fair):
    small = partial(cv2.resize, dsize=(200, 200), interpolation=cv2.INTER_AREA)
    film = Film(write(tmp_path / "a.mp4", [small(gray)] * 4 + [small(data.camera())] * 4, rate=6))
    blue_suit = truth[..., ::-1].copy()
    notes = film.colorize(tmp_path / "b.mp4", fair, text="red grass", reference=blue_suit)
    shown = watch(tmp_path / "b.mp4", (200, 200))
    assert notes == ()  # though the first shot has no grass
    assert all(suit(frame)[1] < -15 for frame in shown[:4])
    assert all(ab(frame[170:, 170:])[..., 0].mean() > 20 for frame in shown[4:])
