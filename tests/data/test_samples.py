import numpy as np
import pytest
from PIL import Image

from kernlet import KernletError, KernletWarning, TensorInfo
from kernlet.data.images import ImageOptions
from kernlet.data.labels import predict, read_labels
from kernlet.data.samples import ReadOptions, read_samples

RGB = TensorInfo("image", np.dtype("int8"), (1, 4, 6, 3), 1 / 255, -128)
EXTRA = TensorInfo("extra", np.dtype("float32"), (1, 2))
SCORES = TensorInfo("scores", np.dtype("int8"), (1, 3), 1 / 256, -128)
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


def test_every_format_gives_the_same_samples(read, pixels, tmp_path):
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
        np.testing.assert_array_equal(read(name, **UNIT_RANGE).arrays[0], stored(pixels), strict=True)
    assert read("folder", **UNIT_RANGE).names == ["2.png", "10.PNG"]
    assert read("raw.bin").names == ["raw.bin:0", "raw.bin:1"]


def test_a_folder_loses_no_sample_in_silence(read, tmp_path):
    for folder in ("set", "elsewhere"):
        (tmp_path / folder).mkdir()
        Image.new("RGBA", (6, 4), "white").save(f"{folder}/a.png")
    (tmp_path / "set/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/loop").symlink_to(tmp_path / "set")
    Image.new("RGB", (6, 4)).save("set/b.bmp")
    with pytest.warns(KernletWarning, match=r"not PNG or JPEG are left out: 1, such as .*b\.bmp"):
        assert read("set", **UNIT_RANGE).names == ["a.png", "linked/a.png"]


def test_several_inputs_come_from_one_npz_or_a_file_each(read, pixels):
    extra = np.ones((2, 2), np.float32)
    np.savez("both.npz", in0=stored(pixels), in1=extra)
    np.save("a.npy", stored(pixels))
    np.save("b.npy", extra)
    np.save("short.npy", extra[:1])
    for names in (["both.npz"], ["a.npy", "b.npy"]):
        assert [array.shape for array in read(*names, inputs=(RGB, EXTRA))[1]] == [RGB.shape, EXTRA.shape]
    with pytest.raises(KernletError, match=r"differ in their number of samples: .*a\.npy has 2, .*short\.npy has 1"):
        read("a.npy", "short.npy", inputs=(RGB, EXTRA))
    with pytest.raises(KernletError, match=r"give --inputs once for each, or one \.npz"):
        read("a.npy", inputs=(RGB, EXTRA))


def test_images_are_scaled_resized_and_turned_only_as_told(read, pixels):
    Image.new("RGB", (12, 8), (255, 0, 51)).save("large.png")
    planar = TensorInfo("x", np.dtype("float32"), (1, 3, 4, 6))
    sample = read("large.png", inputs=[planar], pixel_range=(-1, 1), resize="bilinear")[0][0]
    np.testing.assert_allclose(sample[0, :, 2, 3], [1, -1, -0.6])
    with pytest.raises(KernletError, match="it is 12 by 8 pixels, but the model takes 6 by 4: add --resize"):
        read("large.png", **UNIT_RANGE)
    with pytest.raises(KernletError, match=r"with --pixel-range 0,1 or -1,1 or 0,255 \(the input can hold 0 to 1\)"):
        read("large.png")
    sideways, exif = Image.new("L", (4, 6), 200), Image.Exif()
    exif[0x0112] = 6
    sideways.save("photo.jpg", exif=exif)
    assert (read("photo.jpg", **UNIT_RANGE)[0][0] == 72).all()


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
        ("a.png", lambda path: path.write_bytes(b"GIF89a"), "it is not a PNG or JPEG image"),
        ("a.png", lambda path: Image.new("I;16", (6, 4)).save(path), "it has 16 bits a channel"),
        ("a.png", lambda path: Image.new("RGBA", (6, 4)).save(path), "it has transparent pixels"),
        ("imgaes", lambda path: None, "No such file or directory"),
        pytest.param("a" * 300, lambda path: None, "cannot read", id="long"),
        ("a.wav", lambda path: path.write_bytes(b"RIFF"), "cannot tell how to read"),
        ("a", lambda path: path.mkdir(), "has no file that ends in .npy"),
    ],
)
def test_bad_files_are_named(read, tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(KernletError, match=cause):
        read(name, **UNIT_RANGE)


SAMPLES = ["cats/a.png", "cats/b.png", "dogs/c.png"]


@pytest.mark.parametrize(
    "text",
    [
        "2\n0\n1\n",
        "\ufeffTest set\r\nlabel\r\n2\r\n\r\n0\r\n1",
        "2.000000000000000000e+00\n0.000000000000000000e+00\n1.000000000000000000e+00\n",
        "2E+00\n0E+00\n1.0E+00\n",
        "./dogs/c.png,1\na,2\nb,0\n",
        "file;label\nC.PNG;1\ncats\\a.png;2\nb;0\nunused;1\n",
    ],
)
def test_labels_as_people_write_them(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.csv", SAMPLES, SCORES).tolist() == [2, 0, 1]


@pytest.mark.parametrize("array", [[2, 0, 1], [[2.0], [0.0], [1.0]], np.eye(3)[[2, 0, 1]]])
def test_labels_as_arrays(tmp_path, array):
    np.save("labels.npy", array)
    assert read_labels(tmp_path / "labels.npy", SAMPLES, SCORES).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2\n0\n", "it has 2 labels, but there are 3 samples"),
        ("2\n3\n1\n", "cats/b.png is labelled 3, but the model's classes are 0 to 2"),
        ("2\ncat\n1\n", "line 2 is neither the number of a class"),
        ("label\nn/a\n0\n1\n", r"it has 2 labels, .* \(line 2 has no class, and was taken for a heading\)"),
        ("2,a.png\n0,b.png\n1,c.png\n", "no row ends in the number of a class"),
        (",label\n0,2\n1,0\n2,1\n", "remove the column of row numbers"),
        ("a.png,2\nc.png,1\n", "no row names cats/b.png"),
        ("a.png,2\na.png,1\n", "line 2 gives a.png a second label"),
    ],
)
def test_bad_labels_are_named(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(KernletError, match=cause):
        read_labels(tmp_path / "labels.csv", SAMPLES, SCORES)


def test_a_row_labels_one_file_however_its_accents_are_spelt(tmp_path):
    (tmp_path / "labels.csv").write_text("caf\u00e9.png,2\n", encoding="utf-8")
    assert read_labels(tmp_path / "labels.csv", ["cafe\u0301.png"], SCORES).tolist() == [2]
    with pytest.raises(KernletError, match=r"could mean cats/café\.png or dogs/café\.png"):
        read_labels(tmp_path / "labels.csv", ["cats/café.png", "dogs/café.png"], SCORES)


def test_scores_of_nan_are_reported():
    with pytest.warns(KernletWarning, match="1 samples have a score of NaN"):
        predict(np.array([[np.nan, 1], [0, 1]]), EXTRA)
