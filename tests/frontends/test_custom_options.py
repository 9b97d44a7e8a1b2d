"""A custom operator gets the options that it declares from its FlexBuffer map."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from kernlet.frontends.tflite.custom_options import write_custom_options
from kernlet.frontends.tflite.reader import read_flatbuffer
from kernlet.ops.base import OPERATORS, Operator, custom
from kernlet.ops.options import Ignored, Option
from support.models import ModelBuilder, edited, to_tflite

SAMPLE = custom("Sample")


class Sample(Operator):
    options = (
        Option("bands", 3),
        Option("gain", 1.0),
        Option("exact", False),
        Option("mode", "fast"),
        Option("sizes", ()),
        Ignored("T", "the tensors have their types"),
    )


@pytest.fixture(autouse=True)
def _declared(monkeypatch):
    monkeypatch.setitem(OPERATORS, SAMPLE, Sample())


def graph_with(**options):
    model = ModelBuilder()
    model.add(SAMPLE, [model.input((2,))], shape=(2,), **options)
    return model.finish()


def node_from(stored):
    def store(model):
        model.subgraphs[0].operators[0].customOptions = np.frombuffer(stored, np.uint8)

    return read_flatbuffer(edited(graph_with(), store), "test").nodes[0]


def test_options_go_through_a_file():
    options = {"bands": np.int64(-70000), "gain": 0.1, "exact": True, "mode": "slow", "sizes": (1, 300), "T": 7}
    assert read_flatbuffer(to_tflite(graph_with(**options)), "test").nodes[0].options == options


def test_defaults_are_written_for_runtimes_that_count_positions():
    stored = flexbuffers.Loads(write_custom_options(graph_with(bands=5).nodes[0]))
    assert stored == {"bands": 5, "exact": False, "gain": 1.0, "mode": "fast", "sizes": []}


def test_numbers_take_the_declared_type_and_no_map_means_defaults():
    options = node_from(flexbuffers.Dumps({"gain": 2, "exact": 1, "mode": None})).options
    assert repr(options) == "{'exact': True, 'gain': 2.0}"
    assert (node_from(b"").options, node_from(b"").defect) == ({}, None)


@pytest.mark.parametrize(
    ("stored", "defect"),
    [
        (flexbuffers.Dumps({"other": 1}), "it sets the option other, which kernlet does not have"),
        (flexbuffers.Dumps({"bands": 1.5}), "its option bands cannot be 1.5"),
        (flexbuffers.Dumps({"sizes": [[1]]}), "one of its options is a map or a list of lists"),
        (flexbuffers.Dumps([1]), "its options are damaged, or are not a FlexBuffer map"),
        (bytes(70000), "its options have 70,000 bytes, past the limit of 65,536"),
    ],
    ids=["undeclared", "mistyped", "nested", "no map", "huge"],
)
def test_wrong_options_are_the_defect_of_their_node(stored, defect):
    assert node_from(stored).defect == defect


def test_damage_gives_a_defect_or_options_of_the_declared_types():
    sound, defects = write_custom_options(graph_with(sizes=(1, 2)).nodes[0]), 0
    for position in range(len(sound)):
        for value in (0, 0x24, 0xFF):
            node = node_from(sound[:position] + bytes([value]) + sound[position + 1 :])
            defects += node.defect is not None
            assert all(OPERATORS[SAMPLE].options_by_name[key].accepts(value) for key, value in node.options.items())
    assert defects > len(sound)
