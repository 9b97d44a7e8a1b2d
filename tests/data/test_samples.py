import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, features

from kernlet import KernletError, KernletWarning, TensorInfo
from kernlet.data.images import ImageOptions
from kernlet.data.samples import ReadOptions, read_samples

RGB = TensorInfo("image", np.dtype("int8"), (1, 4, 6, 3), 1 / 255, -128)
EXTRA = TensorInfo("extra", np.dtype("float32"), (1, 2))
BLACK = Image.new("RGB", (6, 4))
UNIT_RANGE = {"pixel_range": (0, 1)}


@pytest.fixture(autouse=True)
def _in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pixels(rng):
    return rng.integers(0, 256, (2, 4, 6, 3), np.uint8)


@pytest.fixture
def read(tmp_path):
    def read_from(*names, inputs=(RGB,), **options):
        return read_samples([tmp_path / name for name in names], inputs, ReadOptions(image=ImageOptions(**options)))

    return read_from


def stored(pixels):
    return (pixels.astype(int) - 128).astype(np.int8)[:, None]


def stacked(samples):
    return np.stack([array for (array,) in samples])


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("is_large", [False, True])
def test_every_format_gives_the_same_samples(read, pixels, tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("kernlet.data.arrays.BLOCK_VALUES", 1)
        monkeypatch.setattr("kernlet.data.spool.MEMORY_BYTES", 1)
    np.save("stack.npy", stored(pixels))
    np.save("real.npy", np.asfortranarray(pixels / 255))
    np.savez("named.npz", image=stored(pixels), other=[1])
    np.savez_compressed("positional.npz", stored(pixels))
    stored(pixels).tofile("raw.bin")
    np.savetxt("table.csv", pixels.reshape(2, -1) / 255, delimiter=",")
    (tmp_path / "folder").mkdir()
    for name, image in zip(("2.png", "10.PNG"), pixels, strict=True):
        Image.fromarray(image).save(f"folder/{name}")
    for litter in ("._2.png", "labels.csv", "Thumbs.db"):
        (tmp_path / "folder" / litter).write_text("not a sample")
    for name in ("stack.npy", "real.npy", "named.npz", "positional.npz", "raw.bin", "table.csv", "folder"):
        np.testing.assert_array_equal(stacked(read(name, **UNIT_RANGE)), stored(pixels), strict=True)
    assert read("folder", **UNIT_RANGE).names == ["2.png", "10.PNG"]
    assert read("raw.bin").names == ["raw.bin:0", "raw.bin:1"]


def test_a_folder_loses_no_sample_in_silence(read, tmp_path):
    for folder in ("set", "elsewhere"):
        (tmp_path / folder).mkdir()
        Image.new("RGBA", (6, 4), "white").save(f"{folder}/a.png")
    (tmp_path / "set/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/loop").symlink_to(tmp_path / "set")
    for name in ("b.heif", "c.HEIC", "model.h5", "page.eps", "no ending", "notes.txt", ".DS_Store"):
        (tmp_path / "set" / name).write_text("other")
    with pytest.warns(KernletWarning) as caught:
        assert read("set", **UNIT_RANGE).names == ["a.png", "linked/a.png"]
    named = [str(warning.message).rpartition("): ")[2] for warning in caught]
    assert named == ["b.heif, c.HEIC, page.eps", "model.h5, no ending", "notes.txt"]
    assert "convert them to PNG or JPEG" in str(caught[0].message)


def test_what_pillow_reads_is_read(read, tmp_path):
    names = [f"a.{suffix}" for suffix in ("bmp", "gif", "jfif", "jp2", "jpe", "mpo", "ppm", "tga", "tiff", "webp")]
    names += ["b.avif"] * features.check("avif")
    for name in names:
        Image.new("RGB", (6, 4), (200, 100, 50)).save(name)
    samples = read(".", **UNIT_RANGE)
    assert samples.names == names
    assert np.abs(stacked(samples) - np.array([72, -28, -78])).max() <= 3


@pytest.mark.parametrize(("side", "size"), [(10_000, "it is 10,000 by 10,000, which is"), (20_000, "it has")])
def test_a_huge_photograph_is_told_the_limit(read, tmp_path, side, size):
    (tmp_path / "huge.ppm").write_bytes(f"P6 {side} {side} 255 ".encode())
    with pytest.raises(KernletError, match=f"{size} more than the limit of 90,000,000 pixels: scale it down"):
        read("huge.ppm", **UNIT_RANGE)


def test_a_large_set_is_checked_first_and_warned_of_once(read, tmp_path, monkeypatch):
    monkeypatch.setattr("kernlet.data.spool.MEMORY_BYTES", 100)
    for name in "abc":
        np.save(name, np.full(RGB.shape, 2.0))
    with pytest.warns(KernletWarning, match="216 of 216 values") as caught:
        samples = read(".")
    with warnings.catch_warnings(action="error"):
        assert (len(list(samples)), len(caught)) == (3, 1)
    np.save("c", np.zeros((2, *RGB.shape)))
    with pytest.raises(KernletError, match=r"c\.npy changed while it was being read"):
        list(samples)
    (tmp_path / "c.npy").write_bytes((tmp_path / "c.npy").read_bytes()[:-1])
    with pytest.raises(KernletError, match=r"c\.npy: .*it ends before the last of its 2 samples"):
        read(".")


def test_a_pipe_is_read_only_once(read, pixels, monkeypatch):
    monkeypatch.setattr("kernlet.data.spool.MEMORY_BYTES", 1)
    os.mkfifo("pipe.bin")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(Path("pipe.bin").write_bytes, stored(pixels).tobytes())
        np.testing.assert_array_equal(stacked(read("pipe.bin")), stored(pixels))


def test_several_inputs_come_from_one_npz_or_a_file_each(read, pixels):
    extra = np.ones((2, 2), np.float32)
    np.savez("both.npz", in0=stored(pixels), in1=extra)
    np.save("a.npy", stored(pixels))
    np.save("b.npy", extra)
    np.save("short.npy", extra[:1])
    for names in (["both.npz"], ["a.npy", "b.npy"]):
        assert [array.shape for array in list(read(*names, inputs=(RGB, EXTRA)))[1]] == [RGB.shape, EXTRA.shape]
    with pytest.raises(KernletError, match=r"differ in their number of samples: .*a\.npy has 2, .*short\.npy has 1"):
        read("a.npy", "short.npy", inputs=(RGB, EXTRA))
    with pytest.raises(KernletError, match=r"give --inputs once for each, or one \.npz"):
        read("a.npy", inputs=(RGB, EXTRA))


def test_images_are_scaled_resized_and_turned_only_as_told(read, pixels):
    Image.new("RGB", (12, 8), (255, 0, 51)).save("large.png")
    planar = TensorInfo("x", np.dtype("float32"), (1, 3, 4, 6))
    sample = stacked(read("large.png", inputs=[planar], pixel_range=(-1, 1), resize="bilinear"))[0]
    np.testing.assert_allclose(sample[0, :, 2, 3], [1, -1, -0.6])
    with pytest.raises(KernletError, match="it is 12 by 8 pixels, but the model takes 6 by 4: add --resize"):
        read("large.png", **UNIT_RANGE)
    with pytest.raises(KernletError, match=r"with --pixel-range 0,1 or -1,1 or 0,255 \(the input can hold 0 to 1\)"):
        read("large.png")
    sideways, exif = Image.new("L", (4, 6), 200), Image.Exif()
    exif[0x0112] = 6
    sideways.save("photo.jpg", exif=exif)
    assert (stacked(read("photo.jpg", **UNIT_RANGE)) == 72).all()


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.npy", lambda path: None, "No such file or directory"),
        ("a.npy", lambda path: path.write_bytes(b""), "is empty"),
        ("a.npy", lambda path: path.write_bytes(b"1,2,3"), "it is not a whole .npy file of numbers"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "Object arrays cannot be loaded"),
        ("a.npy", lambda path: np.save(path, np.zeros((3, 4, 6))), "its axes are in another order"),
        ("a.npy", lambda path: np.save(path, np.zeros((5, 72))), "nor a stack of them; reshape it"),
        ("a.npy", lambda path: np.save(path, np.zeros((0, 4, 6, 3))), "holds no samples"),
        ("a.npy", lambda path: np.save(path, np.zeros((4, 6, 3), np.uint8)), "such as pixels / 255"),
        ("a.npz", lambda path: np.savez(path, x=1, y=2), r"it has the arrays \['x', 'y'\], but needs \['image'\]"),
        ("a.npz", lambda path: path.write_bytes(b"PK\x03\x04"), "it is not a whole .npz file"),
        (
            "a.bin",
            lambda path: path.write_bytes(bytes(73)),
            r"it has 73 bytes, but each sample of int8\[1,4,6,3\] has 72",
        ),
        ("a.png", lambda path: path.write_bytes(b"<html>"), "it is not an image that Pillow can read"),
        ("a.png", lambda path: path.write_bytes(b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 6 4\n"), "not an image"),
        ("a.ppm", lambda path: path.write_bytes(b"P6 6 4 255 abc"), "the image cannot be read"),
        ("a.tif", lambda path: BLACK.save(path, save_all=True, append_images=[BLACK]), "several frames or pages"),
        ("a.png", lambda path: Image.new("I;16", (6, 4)).save(path), "it has 16 bits a channel"),
        ("a.png", lambda path: Image.new("RGBA", (6, 4)).save(path), "it has transparent pixels"),
        ("imgaes", lambda path: None, "No such file or directory"),
        pytest.param("a" * 300, lambda path: None, "cannot read", id="long"),
        ("a.wav", lambda path: path.write_bytes(b"RIFF"), "sound needs --frontend"),
        ("a.mp4", lambda path: path.write_bytes(b"ftyp"), "cannot tell how to read"),
        ("a", lambda path: path.mkdir(), "has no file that ends in .npy"),
    ],
)
def test_bad_files_are_named(read, tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(KernletError, match=cause):
        read(name, **UNIT_RANGE)
