"""`kernlet run --draw`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kernlet.data.drawing import colour_of
from support.detection import add_postprocess
from support.examples import DIGITS
from support.models import ModelBuilder, to_tflite

READING = ("--pixel-range", "0,1", "--resize", "nearest")
DARK = (40, 40, 40)


def quadrant_detector(quantizes=False, **options):
    """It has a box in the middle of each quadrant, and a class for each of red, green and blue."""
    model = ModelBuilder()
    scores = model.add("RESHAPE", [model.input((1, 2, 2, 3)), [1, 4, 3]])
    anchors = [[y, x, 0.25, 0.25] for y in (0.25, 0.75) for x in (0.25, 0.75)]
    outputs = add_postprocess(model, [np.zeros((1, 4, 4), "float32"), scores, anchors], num_classes=3, **options)
    if quantizes:
        steps = (1 / 128, 1 / 32, 1 / 255, 1 / 32)
        outputs = [model.add("QUANTIZE", [x], dtype="uint8", scale=s) for x, s in zip(outputs, steps, strict=True)]
    return to_tflite(model.finish(*(outputs[index] for index in (2, 0, 3, 1))))


def scene():
    """Green at the top right, and a weaker blue at the bottom left."""
    picture = Image.new("RGB", (400, 240), DARK)
    picture.paste((0, 200, 0), (200, 0, 400, 120))
    picture.paste((0, 0, 120), (0, 120, 200, 240))
    return picture


@pytest.fixture
def draw(cli):
    Path("m.tflite").write_bytes(quadrant_detector())
    Path("photos/day").mkdir(parents=True)
    scene().save("photos/a.png")
    return lambda *more, inputs="photos", to="out": cli(
        "run", "m.tflite", "--inputs", inputs, "--draw", to, *READING, *more
    )


def outlines(path):
    """For each class that is drawn: the left, the right and the bottom of its box."""
    pixels, found = np.asarray(Image.open(path)), {}
    for label in range(3):
        rows, columns = np.nonzero((pixels == colour_of(label)).all(axis=2))
        if len(rows):
            edge = columns[rows == rows.max()]
            found[label] = edge.min(), edge.max(), rows.max()
    return found


@pytest.mark.parametrize(
    "form", [{}, {"quantizes": True}, {"use_regular_nms": True}, {"max_classes_per_detection": 4}], ids=str
)
def test_boxes_are_drawn_where_they_were_found_at_the_size_of_the_image(form, draw):
    Path("m.tflite").write_bytes(quadrant_detector(**form))
    finished = draw()
    assert (finished.status, finished.out.splitlines()[0]) == (0, "drew 2 boxes on 1 image in out")
    assert outlines("out/a.png") == {1: (250, 350, 90), 2: (50, 150, 210)}
    assert Image.open("out/a.png").getpixel((300, 60)) == (0, 200, 0)


def test_weak_boxes_can_be_left_out_and_classes_named(draw):
    assert draw("--draw-min-score", 0.5).status == 0
    assert outlines("out/a.png").keys() == {1}
    assert draw("--draw-min-score", 0.5, "--classes", "red,green,blue", inputs="photos/a.png", to="named").status == 0
    numbered, named = (np.asarray(Image.open(f"{folder}/a.png")) for folder in ("out", "named"))
    assert (numbered[:30] != named[:30]).any()
    assert (numbered[30:] == named[30:]).all()
    Path("map.txt").write_text("???\nred\ngreen\nblue\n")
    assert draw("--draw-min-score", 0.5, "--classes", "map.txt", to="mapped").status == 0
    assert (np.asarray(Image.open("mapped/a.png")) == named).all()


def test_a_single_class_is_named_without_a_comma(draw):
    model = ModelBuilder()
    scores = model.add("RESHAPE", [model.input((1, 1, 1, 1)), [1, 1, 1]])
    add_postprocess(
        model, [np.zeros((1, 1, 4), "float32"), scores, [[0.5] * 4]], num_classes=1, nms_score_threshold=0.0
    )
    Path("m.tflite").write_bytes(to_tflite(model.finish()))
    assert draw("--classes", "person").out == "drew 1 box on 1 image in out\n"
    assert "cannot read lables.txt" in draw("--classes", "lables.txt").err


def test_every_image_keeps_its_place_and_stands_upright(draw):
    exif = Image.Exif()
    exif[0x0112] = 6
    scene().rotate(90, expand=True).save("photos/day/a.jpg", exif=exif)
    scene().save("photos/a.bmp")
    for index in range(21):
        Image.new("L", (2, 2)).save(f"photos/empty{index}.png")
    assert len(json.loads(draw("--json").out)["samples"]) == 24
    assert outlines("out/a.bmp.png") == outlines("out/a.png")
    upright = Image.open("out/day/a.jpg")
    assert (upright.size, upright.format, dict(upright.getexif())) == ((400, 240), "JPEG", {})
    assert draw().out.startswith("drew 6 boxes on 24 images")
    assert not np.asarray(Image.open("out/empty20.png")).any()


def test_mistakes_are_named_and_nothing_is_written(draw, cli):
    np.save("x.npy", np.zeros((1, 2, 2, 3), "float32"))
    original = Path("photos/a.png").read_bytes()
    for finished, message in [
        (draw(inputs="x.npy"), "--draw needs images to draw on, and x.npy is not one"),
        (draw(to="photos"), "--draw needs a folder outside photos"),
        (draw(to="photos/out"), "--draw needs a folder outside photos"),
        (draw(inputs="photos/a.png", to="photos"), "a.png is also an input"),
        (draw(to="x.npy"), "--draw takes a folder, and x.npy is a file"),
        (draw("--keep-output", "1:0"), "needs the detections' classes and scores and count among the outputs"),
        (draw("--classes", "none,red,green,blue"), "--classes has 4 names, and the detector 3 classes beside the"),
        (draw("--classes", "red,blue"), "--classes has 2 names"),
        (draw("--labels", "x.npy"), "--draw does not go with --labels"),
        (cli("run", DIGITS, "--inputs", "photos", "--draw", "out"), "but digits.tflite has none"),
        (cli("run", "m.tflite", "--inputs", "x.npy", "--draw-min-score", 1), "--draw-min-score needs --draw"),
    ]:
        assert (finished.status, message in finished.err) == (2, True), finished.err
    assert (Path("out").exists(), Path("photos/a.png").read_bytes()) == (False, original)
