"""Other people's programs, which make and read files independently of Photochrom."""

import json
import shutil
import subprocess

import pytest


def call(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs the program {program}")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, check=True).stdout


def write_tags(path, **tags):
    """With ExifTool. `XMP__Title` stands for `XMP:Title`."""
    settings = [f"-{name.replace('__', ':')}={value}" for name, value in tags.items()]
    call("exiftool", "-n", "-overwrite_original", *settings, path)


def read_tags(*paths):
    """For each file, a set of ("Group:Name", value), with the warnings of `-validate`."""
    options = "-j -a -n -e -G0:4 -validate -all --System:all".split()
    return [
        {
            (f"{name.split(':')[0]}:{name.split(':')[-1]}", str(value))
            for name, value in tags.items()
            if name != "SourceFile" and not name.endswith(":Validate")
        }
        for tags in json.loads(call("exiftool", *options, *paths))
    ]
