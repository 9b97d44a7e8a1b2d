import io
import json
import zipfile
from pathlib import Path

import bincopy
import numpy as np
import pytest

import kernlet
from kernlet import limits
from kernlet.image.container import CONTAINER_VERSION, PAYLOAD_FORMATS
from kernlet.native import KERNEL_IDS
from kernlet.verification.tolerance import EXACT, Tolerance
from support.checks import assert_same, assert_verified
from support.examples import DIGITS, DIGITS_CIRCLE
from support.learning import outputs_after_learning

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def saved(tmp_path):
    kernlet.compile(DIGITS, cpu="cortex-m0", optimize="ram", input_shapes={0: (1, 8, 8, 1)}).save(tmp_path / "a.kimg")
    return tmp_path / "a.kimg"


def rewrite(path, member, change):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))


def with_fields(**fields):
    return lambda text: json.dumps(json.loads(text) | fields)


def test_an_image_comes_back_whole_and_is_saved_as_the_same_bytes(saved, tmp_path):
    image = kernlet.load(saved)
    assert image == kernlet.compile(DIGITS, cpu="cortex-m0", optimize="ram", input_shapes={0: (1, 8, 8, 1)})
    image.save(tmp_path / "b.KIMG")
    assert (tmp_path / "b.KIMG").read_bytes() == saved.read_bytes()


def test_bin_and_hex_hold_the_payload(tmp_path):
    image = kernlet.compile(DIGITS)
    image.save(tmp_path / "a.bin")
    image.save(tmp_path / "a.hex", address=0x0804_0000)
    (segment,) = bincopy.BinFile(str(tmp_path / "a.hex")).segments
    assert (tmp_path / "a.bin").read_bytes() == segment.data == image.payload
    assert segment.address == 0x0804_0000


def test_another_payload_format_is_compiled_again(saved):
    image = kernlet.load(saved)
    rewrite(saved, "manifest.json", with_fields(payload_version=0))
    rewrite(saved, "payload.bin", lambda _: b"of no use now")
    rewrite(saved, "step_map.json", lambda _: b"[]")
    with pytest.warns(kernlet.KernletWarning, match="has payload format 0, not .*compiled again from its source"):
        assert kernlet.load(saved) == image


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("manifest.json", with_fields(container_version=CONTAINER_VERSION + 1, options=7), "from a newer kernlet"),
        ("manifest.json", with_fields(options={"cpu": "z80"}), "there is no CPU named 'z80'"),
        ("manifest.json", with_fields(input_names=[]), "its step map does not describe its payload"),
        ("manifest.json", lambda text: text[:-9], "truncated, damaged or not a .kimg file"),
        ("payload.bin", lambda data: data[:-4] + b"oops", "the payload's checksum does not hold"),
        ("step_map.json", with_fields(layers=[]), "its step map does not describe its payload"),
        ("step_map.json", lambda text: text.replace(b'"ready":', b'"ready":-'), "does not describe its payload"),
        ("step_map.json", lambda text: text.replace(b'"size":', b'"size":999'), "does not describe its payload"),
        ("source.model", lambda _: bytes(limits.UNPACKED_IMAGE_BYTES), "unpacks to more than the limit"),
    ],
)
def test_damage_is_named(saved, member, change, cause):
    rewrite(saved, member, change)
    with pytest.raises(kernlet.ImageError, match=cause):
        kernlet.load(saved)


def test_verify_refuses_an_image_with_another_source(saved, cli):
    rewrite(saved, "source.model", lambda _: DIGITS_CIRCLE.read_bytes())
    finished = cli("verify", saved)
    assert finished.status == 2
    assert "was not compiled from the source that it is stored with" in finished.err


def test_the_fixtures_use_every_kernel():
    paths = FIXTURES.glob("*/*/*.kimg")
    assert {kernel for path in paths for kernel in kernlet.load(path).kernels} == set(KERNEL_IDS), "run `make fixtures`"


@pytest.mark.filterwarnings("ignore:.*compiled again from its source")
@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*/*.kimg")), ids=lambda path: f"{path.parts[-3]}/{path.stem}")
def test_images_of_every_format_open_and_give_their_outputs(path):
    """If this fails after a change to a record or a packed layout, undo it and add a new kernel instead."""
    image, arrays = kernlet.load(path), np.load(path.with_suffix(".npz"))
    sample = [arrays[f"in{index}"][0] for index in range(len(image.inputs))]
    expected = [arrays[f"out{index}"][0] for index in range(len(image.outputs))]
    was_compiled_again = int(path.parts[-3].removeprefix("format")) not in PAYLOAD_FORMATS
    assert_same(outputs_after_learning(image, sample), expected, Tolerance() if was_compiled_again else EXACT)
    assert_verified(image, [sample])
