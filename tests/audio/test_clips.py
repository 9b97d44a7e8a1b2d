"""Real speech, with the features and scores that TFLM and pymicro-features give. KERNLET_CLIPS names the folder."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

import kernlet
from kernlet.data.sounds import SoundOptions, read_sound
from support.cores import EVERY_BUILD
from support.needs import need_module

FOLDER = Path(os.environ["KERNLET_CLIPS"]) if os.environ.get("KERNLET_CLIPS") else None
ENTRIES = json.loads((FOLDER / "index.json").read_text()) if FOLDER else []


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["clip"])
def test_a_clip_gives_its_features_and_scores(entry, cli):
    clip, model = FOLDER / entry["clip"], FOLDER / entry["model"]
    golden = np.load(clip.with_suffix(".npz"))
    assert cli("run", model, "--frontend", entry["frontend"], "--inputs", clip, "-o", "scores.npy").status == 0
    np.testing.assert_array_equal(np.load("scores.npy")[:, 0], golden["scores"], strict=True)

    reference, seen = kernlet.Reference(model, frontend=entry["frontend"], outputs=["features"]), []
    layer = max(at for at, node in enumerate(reference.graph.nodes) if "FilterBankLog" in node.op)

    def observe(at, _, results):
        seen.extend(results if at == layer else ())
        return results

    for stride in reference.stream.split(read_sound(clip, 16000, SoundOptions())):
        taken, _ = reference.run_observed([stride], observe)
    features = np.array(seen) if entry["frontend"] == "microwakeword" else taken.reshape(-1, 40)
    np.testing.assert_array_equal(features, golden["features"])


@pytest.mark.parametrize("entry", {entry["frontend"]: entry for entry in ENTRIES}.values(), ids=lambda e: e["frontend"])
def test_a_board_agrees_at_every_layer(entry, cli):
    need_module("unicorn")
    pcm, rate = soundfile.read(FOLDER / entry["clip"], dtype="int16")
    if entry["frontend"] == "microwakeword" and not EVERY_BUILD:  # its model runs a dozen times in the loudest part
        pcm = pcm[np.abs(pcm).argmax() :][:6400]
    soundfile.write("clip.wav", pcm, rate)
    options = ("--frontend", entry["frontend"], "--inputs", "clip.wav", "--board", "mps2_an386")
    assert cli("verify", FOLDER / entry["model"], *options).status == 0


@pytest.mark.parametrize("entry", [e for e in ENTRIES if e["frontend"] == "micro_speech"][:1], ids=lambda e: e["clip"])
def test_tflm_s_own_preprocessor_gives_the_same_scores(entry, cli):
    clip, preprocessor = FOLDER / entry["clip"], FOLDER.parent / "audio_preprocessor_int8.tflite"
    assert cli("run", FOLDER / entry["model"], "--frontend", preprocessor, "--inputs", clip, "-o", "a.npy").status == 0
    np.testing.assert_array_equal(np.load("a.npy")[:, 0], np.load(clip.with_suffix(".npz"))["scores"])
