"""examples/words, as docs/audio.md uses it."""

import subprocess

import numpy as np
import soundfile

import kernlet
from support.audio import WORDS
from support.needs import need_program
from support.sanitizer import STRICT


def test_it_knows_the_words_of_voices_that_it_was_not_trained_on(cli):
    data = ("--inputs", WORDS / "clips", "--classes", WORDS / "classes.txt")
    finished = cli("run", WORDS / "words.tflite", "--frontend", WORDS / "mfcc.toml", *data)
    assert "accuracy 100.00% (6 of 6)" in finished.out


def test_the_program_prints_the_words_in_a_stream(tmp_path):
    need_program("cc", "gcc")
    image = kernlet.compile(WORDS / "words.tflite", frontend=WORDS / "mfcc.toml", run_every=5, cpu="generic")
    kernlet.export(image, tmp_path, "words")
    sources = [WORDS / "listen.c", *sorted(tmp_path.glob("*.c"))]
    subprocess.run(["cc", *STRICT, "-I", tmp_path, *sources, "-o", tmp_path / "listen"], check=True)
    names = ("noise", "left", "noise", "other", "noise", "stop", "noise")
    pcm = np.concatenate([soundfile.read(WORDS / "clips" / name / "0.flac", dtype="int16")[0] for name in names])
    heard = subprocess.run([tmp_path / "listen"], input=pcm.tobytes(), capture_output=True, check=True)
    assert heard.stdout.split() == [b"left", b"stop"]
