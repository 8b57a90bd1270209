"""Making films and reading them with the `ffmpeg` and `ffprobe` programs, not with PyAV."""

import json
import shlex
import subprocess

import numpy as np


def ffmpeg(*arguments, data=None):
    words = [w for a in arguments for w in (shlex.split(a) if isinstance(a, str) else [str(a)])]
    command = ["ffmpeg", "-v", "error", "-y", *words]
    done = subprocess.run(command, input=data or b"", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def write(path, frames, *options, rate=24):
    """Gray or RGB frames. `options` may begin with further inputs."""
    height, width, *channels = frames[0].shape
    raw = f"-f rawvideo -pix_fmt {'rgb24' if channels else 'gray'} -s {width}x{height} -r {rate}"
    options = options or ["-pix_fmt yuv420p -crf 10 -preset veryfast"]
    ffmpeg(raw, "-i -", *options, path, data=np.stack(frames).tobytes())
    return path


def probe(path, *more):
    shown = ["-show_streams", "-show_format", "-show_chapters", *more]
    return json.loads(
        subprocess.check_output(["ffprobe", "-v", "error", "-of", "json", *shown, path])
    )


def watch(path, size):
    """RGB frames (N, H, W, 3) as a player shows them: upright, and as the colour tags say."""
    exact = "-sws_flags bicubic+accurate_rnd+full_chroma_int -fps_mode passthrough"
    data = ffmpeg("-i", path, exact, "-enc_time_base 1/90000 -map v:0 -pix_fmt rgb24 -f rawvideo -")
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 3)
