"""Each fault in a plugin gets a message that names it, and the exit status 2."""

from pathlib import Path

import pytest

import kernlet
from kernlet.device.boards import find_board
from kernlet.device.firmware import build_firmware
from support.plugins import BODY, IN_C, TWICE_C, custom_model, write_plugin


@pytest.fixture
def refusal(cli, tmp_path):
    def refuse(*lines, model=None, **more):
        Path("m.tflite").write_bytes(model or custom_model())
        finished = cli("verify", "m.tflite", "--plugin", write_plugin(tmp_path, *lines, **more))
        assert finished.status == 2
        return finished.err

    return refuse


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["def body(self x)"], "a plugin cannot be imported: twice.py, line 8: SyntaxError"),
        (["import no_such_module"], "twice.py, line 8: ModuleNotFoundError: No module named 'no_such_module'"),
        (["raise SystemExit(0)"], "a plugin cannot be imported: twice.py, line 8: SystemExit"),
        (["del name"], "twice.py defines no operator: derive a class from kernlet.Plugin, and give it a `name`"),
        (["name = 7", BODY], "the plugin Twice in twice.py needs a `name` of up to 100 ASCII characters"),
        (["name = 'twice'", BODY], "define it in a file for --plugin (those given define twice)"),
        (["del evaluate", BODY], "lacks the method `evaluate`"),
        (["pass"], "must have either the method `body` or a `c_file`"),
        ([BODY, IN_C], "must have either the method `body` or a `c_file`"),
        ([BODY, "def initial_state(self): pass"], "has `initial_state`, which needs a `c_file`"),
        ([BODY, "class Options:\n    x: dict"], "has the option x, which is not a bool, int, float, str, bytes or"),
        ([BODY, "class Options:\n    x = 1"], "has the option x without a type"),
        ([BODY, "class Options:\n    x: int"], "it does not set the option x, which has no default in twice.py"),
        ([IN_C, "c_function = 'f(); g'"], "needs the name of a C function as its `c_function`"),
        ([IN_C, "c_file = 'gone.c'"], "the `c_file` of Twice in twice.py: cannot read"),
        ([IN_C, "version = '2'"], "needs a positive integer as its `version`"),
        ([BODY, "def shapes(self): raise ValueError('no')"], "its plugin refuses it (twice.py, line 9: no)"),
        ([BODY, "def shapes(self): return 1 / 0"], "`shapes` failed (twice.py, line 9: ZeroDivisionError"),
        ([BODY, "def shapes(self): return (2, 3)"], "`shapes` in twice.py must give a list of 1 shapes, not (2, 3)"),
        ([BODY, "def shapes(self): return [(-1, 3)]"], "gives the impossible shape [-1, 3]"),
        (["def body(self, x): return x[0]"], "`body` in twice.py gives float32[3] for"),
        (["def body(self, x): return x > 0"], "but `shapes` and the model say float32[2,3]"),
        (["def body(self, x): return x, x"], "`body` in twice.py gives 2 outputs, but the node has 1"),
        (["def body(self, x): return np.sort(x)"], "`body` failed (twice.py, line 8: numpy.sort cannot be traced"),
        ([BODY, "def evaluate(self, x): return x.T"], "Twice: `evaluate` in twice.py gives float32[3,2] for"),
        ([BODY, "def evaluate(self, x): pass"], "`evaluate` in twice.py gives NoneType for"),
        ([BODY, "def evaluate(self, x): return x[9]"], "`evaluate` failed (twice.py, line 9: IndexError"),
        ([IN_C, "def parameters(self): return [1]"], "`parameters` in twice.py must give bytes or an array, not [1]"),
        ([IN_C, "def scratch_bytes(self): return -1"], "`scratch_bytes` in twice.py must give from 0 to"),
        ([IN_C, "def initial_state(self): return 0"], "must give a NumPy array of numbers, not 0"),
        (
            [
                IN_C,
                "def initial_state(self): return np.zeros(2)",
                "def evaluate(self, x): self.state = x; return 2 * x",
            ],
            'gives float32[2,3] for "state", but `initial_state` is float64[2]',
        ),
        ([IN_C, "c_function = 'thrice'"], "thrice"),
        ([IN_C, "c_check = 'twice'"], "incompatible"),
    ],
)
def test_faults_in_its_python(lines, message, refusal):
    assert message in refusal(*lines)


def test_faults_in_its_c_are_shown_at_their_own_lines(refusal):
    message = refusal(IN_C, c=TWICE_C.replace("return KL_OK", "return KL_OKAY"))
    assert ("the C of a plugin does not compile" in message, "twice.c:5:" in message) == (True, True)
    message = refusal(IN_C, c="float elsewhere(float);\n" + TWICE_C.replace("2 * input[at]", "elsewhere(input[at])"))
    assert ("the C of a plugin does not link" in message, "elsewhere" in message) == (True, True)


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("for (uint32_t at = 0; at < call->output_tensors[0].bytes; at++) output[at] = 0", "outside an output"),
        ("output[-1] = 0", "outside an output"),
        ("((float *)input)[5] = 77", "to an input"),
        ("((char *)call->scratch)[3] = 0", "outside its scratch"),
        ("((char *)call->state)[16] = 0", "outside its state"),
    ],
)
def test_c_that_leaves_its_buffers_is_caught(statement, where, refusal):
    sizes = ("def scratch_bytes(self): return 3", "def initial_state(self): return np.zeros(2)")
    message = refusal(IN_C, *sizes, c=TWICE_C.replace("return", f"{statement}; return"))
    assert (f"the C of a plugin wrote {where}" in message, "at step 1 (plugin:Twice)" in message) == (True, True)


def test_c_that_needs_a_library_which_firmware_lacks(tmp_path):
    plugin = write_plugin(
        tmp_path, IN_C, c="float sinf(float);\n" + TWICE_C.replace("2 * input[at]", "sinf(input[at])")
    )
    with pytest.raises(kernlet.PluginError, match=r"(?s)does not link \(kernlet's firmware has no C library.*sinf"):
        build_firmware(kernlet.compile(custom_model(), plugins=[plugin]), find_board("mps2_an386"))


def test_integers_must_fit_their_type(refusal):
    message = refusal(BODY, "def evaluate(self, x): return x + 0.5", model=custom_model(dtype="int32"))
    assert "but `shapes` and the model say int32[2,3], which cannot hold those values" in message


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (custom_model(beta=1), "it sets the option beta, which twice.py does not have"),
        (custom_model(gain="high"), "its option gain cannot be 'high'"),
        (custom_model(count=9), "a plugin in C takes up to 8 inputs and 8 outputs"),
        (custom_model(shape=(0, 3)), 'a plugin in C cannot take "x0", which is empty'),
    ],
    ids=range(4),
)
def test_nodes_that_do_not_suit_it(model, message, refusal):
    shapes = "def shapes(self): return [self.inputs[0].shape] * len(self.outputs)"
    assert message in refusal(IN_C, shapes, "class Options:\n    gain: float = 1.0", model=model)


def test_faults_in_giving_it(tmp_path):
    first, second = (write_plugin(tmp_path, BODY, file=name) for name in ("a.py", "b.py"))
    assert kernlet.compile(custom_model(), plugins=[first, first])
    for plugins, message in [
        ([first, second], "Twice is defined twice"),
        ([tmp_path / "twice.c"], r"a plugin is a Python file, unlike twice\.c"),
        ([tmp_path / "gone.py"], "cannot read"),
        (first, "plugins is a list of files"),
    ]:
        with pytest.raises(kernlet.KernletError, match=message):
            kernlet.compile(custom_model(), plugins=plugins)
