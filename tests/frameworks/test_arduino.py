"""The library, built by the real arduino-builder on a core that has the flags of real ones, and run in QEMU."""

import shutil
import zipfile

import pytest

import kernlet
from kernlet.errors import FileError, UsageError
from support.frameworks import (
    assert_agent_verifies,
    assert_prints_output_for_zeros,
    build_sketch,
    image_with_plugin,
    run_tool,
    small_model,
    symbols_of,
)


def build_example(folder, image, board, sketch, **options):
    """Installs the library from its zip."""
    kernlet.export(image, folder / "library.zip", "small", format="arduino", **options)
    shutil.unpack_archive(folder / "library.zip", folder / "libraries")
    return build_sketch(folder, board, folder / f"libraries/small/examples/{sketch}/{sketch}.ino")


@pytest.mark.parametrize(
    ("board", "cpu", "options"),
    [
        ("nano33ble", "cortex-m4", {}),
        ("feather52840", "cortex-m4", {}),
        ("zero", "cortex-m0plus", {}),
        ("teensy40", "cortex-m7", {"regions": {"fast": 64, "slow": 1024}}),
    ],
)
def test_the_agent_gives_the_simulators_bytes(board, cpu, options, tmp_path):
    image = kernlet.compile(small_model(), cpu=cpu, **options)
    elf = build_example(tmp_path, image, board, "Agent")
    assert_agent_verifies(elf, image, "mps2_an500" if cpu == "cortex-m7" else "mps2_an386")
    assert any(name.endswith("_armv6m" if cpu == "cortex-m0plus" else "_dsp") for name in symbols_of(elf))
    assert (".progmem" in run_tool("arm-none-eabi-size", "-A", elf)) == (board == "teensy40")


def test_the_other_sketch_tests_itself_and_infers(tmp_path):
    image = image_with_plugin()
    elf = build_example(tmp_path, image, "teensy36", "Infer", self_test=kernlet.record_self_test(image))
    assert_prints_output_for_zeros(elf, image)
    assert "small_self_test" in symbols_of(elf)


def test_the_zip_is_the_folder_under_the_librarys_name(cli, model_file, tmp_path):
    for output in ("library.ZIP", "folder", "folder"):
        assert cli("export", model_file, "--format", "arduino", "--name", "small", "-o", output).status == 0
    with zipfile.ZipFile("library.ZIP") as archive:
        zipped = {name: archive.read(name) for name in archive.namelist()}
    files = filter(lambda path: path.is_file(), (tmp_path / "folder").rglob("*"))
    assert zipped == {f"small/{path.relative_to(tmp_path / 'folder')}": path.read_bytes() for path in files}
    assert b"\nname=small\n" in zipped["small/library.properties"]


def test_a_zip_of_another_format_is_a_folder_with_a_warning(cli, model_file, tmp_path):
    done = cli("export", model_file, "-o", "library.zip")
    assert (done.status, (tmp_path / "library.zip/model.h").is_file()) == (0, True)
    assert "warning: library.zip is a folder: only --format arduino writes a zip" in done.err


def test_mistakes_are_refused_before_anything_is_written(tmp_path):
    image = kernlet.compile(small_model())
    with pytest.raises(UsageError, match="no export format named 'make'; choose from cmake, arduino, zephyr"):
        kernlet.export(image, tmp_path, "small", format="make")
    with pytest.raises(UsageError, match="would hide Arduino's own header"):
        kernlet.export(image, tmp_path, "arduino", format="arduino")
    (tmp_path / "library.properties").write_text("name=Mine\n")
    with pytest.raises(FileError, match=r"library\.properties was not written by kernlet"):
        kernlet.export(image, tmp_path, "small", format="arduino")
    assert [path.name for path in tmp_path.iterdir()] == ["library.properties"]


@pytest.mark.parametrize("layout", ["arduino", "zephyr"])
def test_a_library_holds_one_model(tmp_path, layout):
    image = kernlet.compile(small_model())
    kernlet.export(image, tmp_path, "first", format=layout)
    with pytest.raises(FileError, match="already holds the model first: export each model into a folder of its own"):
        kernlet.export(image, tmp_path, "second", format=layout)
