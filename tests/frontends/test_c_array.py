"""Models as C arrays, in the forms that tools and examples have them."""

import json
import time
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.frontends.source import open_source
from support.c_arrays import FORMS, hex_rows, xxd
from support.examples import DIGITS
from support.models import ModelBuilder, to_tflite


def small_model(op="NEG"):
    model = ModelBuilder()
    model.add(op, [model.add("ADD", [model.input((2, 3)), model.random((2, 3))])])
    data = to_tflite(model.finish())
    return data + bytes(-len(data) % 8)


MODEL, OTHER = small_model(), small_model("ABS")


def written(folder, text, name="model.h", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def refusal(path):
    with pytest.raises(kernlet.KernletError) as caught:
        kernlet.compile(path)
    return str(caught.value)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_form_gives_the_bytes_of_the_model(form, encoding, newline, tmp_path):
    path = written(tmp_path, FORMS[form](MODEL).replace("\n", newline), "model.CPP", encoding)
    assert open_source(path).data == MODEL


def test_a_comment_may_be_in_any_encoding(tmp_path):
    assert open_source(written(tmp_path, f"// modèle ©\n{xxd(MODEL)}", encoding="cp1252")).data == MODEL


def test_an_array_goes_wherever_a_model_goes(cli, tmp_path):
    written(tmp_path, xxd(Path(DIGITS).read_bytes()), "digits.cc")
    assert json.loads(cli("inspect", "digits.cc", "--json").out)["model"] == "digits.cc"
    assert cli("verify", "digits.cc", "--samples", 1).status == 0
    assert cli("compile", "digits.cc", "-o", "digits.kimg").status == 0
    image = kernlet.load("digits.kimg")
    assert (image.payload, image.source.data) == (kernlet.compile(DIGITS).payload, Path(DIGITS).read_bytes())


def test_no_command_writes_over_the_array(cli, tmp_path):
    path = written(tmp_path, xxd(MODEL))
    assert "model.h was not written by kernlet" in cli("export", "model.h", "-o", ".").err
    assert "is named as a model" in cli("verify", "--junit", "model.h", "other.h").err
    assert path.read_text() == xxd(MODEL)


def test_one_of_several_models_is_chosen_by_name_or_line(tmp_path):
    first = xxd(MODEL, "g_first")
    path, line = written(tmp_path, first + xxd(OTHER, "g_second")), first.count("\n") + 1
    listing = f"g_first at line 1, g_second at line {line}"
    assert refusal(path) == f"model.h holds 2 models, {listing}: choose one, as in model.h:g_first"
    assert refusal(f"{path}:g_third") == f"model.h has no model 'g_third'; it has {listing}"
    assert [open_source(f"{path}:{key}").data for key in ("g_first", "g_second", line)] == [MODEL, OTHER, OTHER]
    x = np.full((2, 3), -9, np.float32)
    assert (kernlet.Reference(f"{path}:g_second").run(x)[0] > 0).all()


def test_conditions_are_not_evaluated(tmp_path):
    path = written(tmp_path, f"#ifdef SMALL\n{xxd(MODEL)}#else\n{xxd(OTHER)}#endif\n")
    assert refusal(path).endswith("choose one, as in model.h:2")
    assert open_source(f"{path}:2").data == MODEL


def test_a_header_names_the_file_with_the_bytes(tmp_path):
    path = written(tmp_path, '#pragma once\nextern "C" {\nextern const unsigned char g_model[];\n}\n')
    assert refusal(path) == "model.h only declares the array g_model: give the .c, .cc or .cpp file that defines it"
    source = written(tmp_path, xxd(MODEL), "model.cpp")
    assert refusal(path) == f"model.h only declares the array g_model: give {source}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xxd(MODEL)[:500], "model.h is cut short: the array g_model has no end"),
        (FORMS["strings"](MODEL)[:500], "model.h is cut short: the array g_model has no end"),
        (xxd(MODEL).replace(",\n", ",\n  0x100,\n", 1), "model.h, line 3: '0x100' in the array g_model is not a byte"),
        (xxd(MODEL).replace(",\n", ",\n  ...,\n", 1), "model.h, line 3: '...' in the array g_model is not a byte"),
        (xxd(MODEL).replace(",\n", ",,\n", 1), "model.h, line 2: '' in the array g_model is not a byte"),
        (xxd(bytes(100)), "model.h holds no model: none of its arrays starts as a TFLite or Circle file does"),
        ('char m[] = {\n#include "m.inc"\n};', "model.h takes its array from another file: give m.inc"),
        (
            f"char m[] = {{{hex_rows(MODEL[:40])}}};",
            "model.h is truncated or damaged: it points outside its own 40 bytes",
        ),
    ],
    ids=range(8),
)
def test_a_fault_is_named(text, message, tmp_path):
    assert refusal(written(tmp_path, text)) == message


def test_missing_lines_are_noticed(tmp_path):
    lines = xxd(MODEL).splitlines(keepends=True)
    with pytest.warns(
        kernlet.KernletWarning, match=f"g_model has {len(MODEL) - 12} bytes, but model.h gives its length"
    ):
        open_source(written(tmp_path, "".join(lines[:5] + lines[6:])))


@pytest.mark.parametrize("piece", ["/*", '"\\', "{", "= ", '="a"', "extern ", "'", "{ \n", "a"])
def test_no_text_takes_quadratic_time(piece, tmp_path):
    """A quadratic scan of this much would take minutes."""
    start = time.process_time()
    assert refusal(written(tmp_path, piece * 100_000))
    assert time.process_time() - start < 10
