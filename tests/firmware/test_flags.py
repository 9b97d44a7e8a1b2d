"""Under other people's flags, an export gives the simulator's bytes, or it stops the build with a reason.

test_microkernels.py runs every tuned loop under some of these flags too.
"""

import re
import subprocess
from functools import cache

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import kernlet
from kernlet.device.toolchains import find_toolchain
from kernlet.native import c_files
from kernlet.targets.cores import TARGETS
from support import bare_export
from support.bare_export import FAULTED, RULE_BROKEN, BuildStopped
from support.cores import EVERY_BUILD
from support.elementwise import SPECIAL_FLOATS, Cases
from support.layers import Layers
from support.needs import need_gcc, need_program
from support.networks import Network

GCC = "arm-none-eabi-gcc -mthumb"
CLANG_M7 = "clang --target=thumbv7em-none-eabihf -mcpu=cortex-m7 -mfpu=fpv5-d16 -munaligned-access"
CLANG_M4 = "clang --target=thumbv7em-none-eabihf -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -munaligned-access"
FLUSHES = "-DFLOAT_MODE=0x1000000"  # as the start-up code that GCC links under -Ofast
ROUNDS_UP = "-DFLOAT_MODE=0x400000"
INCLUDES = [f"-I{folder}" for folder in c_files.include_folders()]


def floats():
    """Something for each part of -ffast-math to break. A NaN is seen only through a comparison or a cast."""
    cases = Cases()
    for op in ("EXP", "ROUND", "SIN", "TANH", "GELU"):
        cases.add(op, [cases.plain((60,))])
    cases.add("LOG", [cases.given(np.linspace(0, 9, 60), "float32")])
    cases.add("POW", [cases.given(np.linspace(0.1, 9, 20), "float64"), cases.plain((20,), "float64")])
    special = cases.given(SPECIAL_FLOATS, "float32")
    cases.add("NOT_EQUAL", [special, special], dtype="bool")
    cases.add("CAST", [special], dtype="int32")
    cases.add("MUL", [cases.given([1e-40, -3e-39, 1e-20], "float32"), cases.given([1e30, 0.5, 1e-20], "float32")])
    cases.add("SUM", [cases.plain((2, 50)), [1]])
    cases.add("FULLY_CONNECTED", [cases.plain((1, 9)), cases.values((5, 9), "float32")])
    return cases.finish(), cases.sample


def integers():
    model = Network()
    image = model.conv(model.image(5, 5, 3, "int8"), 6, 3)
    Layers(model, "int8").layer("FULLY_CONNECTED", (1, 21), (5, 21))
    model.pool("MAX_POOL_2D", image, 2, 1)
    return model.finish(), []


def exported(model, cpu, folder):
    graph, sample = model()
    image = kernlet.compile(graph, cpu=cpu)
    kernlet.export(image, folder / "model", "model", self_test=kernlet.record_self_test(image, *sample))
    return folder / "model"


def status_of(model, cpu, folder, flags="", **tools):
    need_program("clang", "clang")
    printed = bare_export.build(exported(model, cpu, folder), folder, cpu, flags, **tools)
    assert ("kernlet:" in printed) == any(flag in flags for flag in ("-mno-unaligned-access", "-DKL_PORTABLE"))
    return bare_export.run(folder, cpu)


def case(model, cpu, flags="", **tools):
    words = [model.__name__, cpu, flags, *(f"{tool}={command}" for tool, command in tools.items())]
    return pytest.param(model, cpu, flags, tools, id=" ".join(filter(None, words)))


# The tests of the Arduino library always run these assemblers, on a smaller model.
OTHER_ASSEMBLERS = [
    case(floats, "cortex-m4", "-Og -mfloat-abi=softfp", assembler=f"{GCC} -mcpu=cortex-m4 -mfpu=fpv4-sp-d16"),
    case(floats, "cortex-m4", assembler="arm-none-eabi-gcc"),
    case(integers, "cortex-m0plus", "-Ofast", assembler="arm-none-eabi-gcc"),
]


@pytest.mark.parametrize(
    ("model", "cpu", "flags", "tools"),
    [
        case(floats, "cortex-m4", f"-Ofast -flto {FLUSHES}"),
        case(floats, "cortex-m7", "-mfpu=fpv5-d16 -ffast-math -fno-finite-math-only -fsingle-precision-constant"),
        case(floats, "cortex-m0plus", "-Os -funsafe-math-optimizations -ffinite-math-only -fsigned-char"),
        case(floats, "cortex-m85", "-O3 -fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math"),
        case(floats, "cortex-m7", f"-ffp-contract=fast -DKL_PORTABLE {ROUNDS_UP}", compiler=CLANG_M7),
        case(integers, "cortex-m4", "-Ofast", compiler=CLANG_M4),
        case(integers, "cortex-m4", "-mno-unaligned-access"),
        case(integers, "cortex-m4", "-ffixed-r9 -DKL_PORTABLE -DR9_IS_RESERVED"),
        case(integers, "cortex-m23", "-fno-short-enums"),
        case(integers, "xtensa", "-Ofast"),
        *(OTHER_ASSEMBLERS if EVERY_BUILD else ()),
    ],
)
def test_it_gives_the_simulators_bytes(model, cpu, flags, tools, tmp_path):
    assert status_of(model, cpu, tmp_path, flags, **tools) == 0


@pytest.mark.parametrize(
    ("flags", "status"), [("-ffixed-r9 -DR9_IS_RESERVED", RULE_BROKEN), ("-DTRAPS_UNALIGNED", FAULTED)]
)
def test_the_firmware_of_these_tests_notices_what_the_dsp_loops_do(flags, status, tmp_path):
    assert status_of(integers, "cortex-m4", tmp_path, flags) == status


def test_a_desktop_program_that_is_linked_with_fast_math_keeps_the_subnormals_of_the_model_alone(tmp_path):
    cases = Cases()
    cases.add("MUL", [cases.given([1e-40, 1e-20], "float32"), cases.given([1e30, 1e-20], "float32")])
    export = exported(lambda: (cases.finish(), cases.sample), "generic", tmp_path)
    (tmp_path / "main.c").write_text(
        '#include "model.h"\nvolatile float tiny = 1e-20f;\n'
        "int main(void) { return model_init() || model_self_test() ? 1 : tiny * tiny > 0 ? 2 : 0; }\n"
    )
    subprocess.run(["cc", "-ffast-math", f"-I{export}", "main.c", *export.glob("*.c")], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 0


def test_assembly_for_another_core_stops_the_link_with_the_reason(tmp_path):
    with pytest.raises(BuildStopped, match="kl_build_the_S_files_with_the_flags_of_the_C_files_for_helium"):
        status_of(integers, "cortex-m55", tmp_path, assembler=f"{GCC} -mcpu=cortex-m55")


def code_of(folder, command, isas):
    folder.mkdir()
    files = [path for isa in isas for path in (c_files.MICROKERNELS / isa).glob("*.S")]
    subprocess.run([*command, *INCLUDES, "-c", *files], cwd=folder, check=True)
    code = {}
    for path in folder.glob("*.o"):
        with path.open("rb") as file:
            code |= {part.name: part.data() for part in ELFFile(file).iter_sections() if part.name.startswith(".text.")}
    return {name: data.replace(b"\xc0\x46", b"\x00\xbf") for name, data in code.items()}  # two ways to pad


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_an_assembler_without_flags_makes_the_same_code_and_claims_no_extension(cpu, tmp_path):
    tools, toolchain = need_gcc(cpu), find_toolchain(cpu, "gcc")
    told = code_of(tmp_path / "told", [*toolchain.command, *toolchain.flags], TARGETS[cpu].isas)
    assert code_of(tmp_path / "untold", toolchain.command, TARGETS[cpu].isas) == told != {}
    command = [f"{tools}readelf", "-A", *(tmp_path / "untold").glob("*.o")]
    attributes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"Tag_(?:CPU|FP)_arch\w*: (.*)", attributes)) == {"v4T"}


def compile_model(export, command):
    """Only NAME.c. Gives whether it built, and what the compiler printed."""
    need_program("clang", "clang")
    need_gcc("cortex-m4")
    words = [*command.split(), "-ffreestanding", "-Wall", "-Werror", "-c", "model.c"]
    done = subprocess.run(words, cwd=export, capture_output=True, text=True, check=False)
    return done.returncode == 0, done.stderr


def test_what_clang_cannot_undo_stops_a_float_model_and_no_other(tmp_path):
    real, whole = exported(floats, "cortex-m4", tmp_path / "a"), exported(integers, "cortex-m4", tmp_path / "b")
    parts = ["-ffinite-math-only", "-fno-honor-nans", "-fno-honor-infinities", "-fno-signed-zeros", "-freciprocal-math"]
    for flags in ("-Ofast", "-O0 -ffast-math", "-Os -funsafe-math-optimizations", *(f"-O2 {part}" for part in parts)):
        is_built, printed = compile_model(real, f"{CLANG_M4} {flags}")
        assert (is_built, "without fast math" in printed) == (False, True), flags
        assert compile_model(whole, f"{CLANG_M4} {flags}") == (True, "")
    assert compile_model(real, f"{CLANG_M4} -Ofast -O2") == (True, "")
    assert "-mfpmath=sse" in compile_model(real, "clang --target=i386-none-elf -mno-sse")[1]


@pytest.mark.parametrize("target", ["avr", "msp430"])
def test_a_16_bit_core_is_refused(target, tmp_path):
    is_built, printed = compile_model(exported(integers, "generic", tmp_path), f"clang --target={target} -Wno-error")
    assert (is_built, "kernlet needs a 32-bit core" in printed) == (False, True)


@pytest.mark.parametrize(
    "compiler", [f"{GCC} -mcpu=", "clang --target=arm-none-eabi -munaligned-access -mcpu="], ids=["gcc", "clang"]
)
def test_a_build_for_another_core_gets_a_note_that_is_no_error(compiler, tmp_path):
    export = exported(integers, "cortex-m4", tmp_path)
    for flags, advised in (
        ("cortex-m0 -mno-unaligned-access", "--cpu cortex-m0plus"),
        ("cortex-m4 -mno-unaligned-access", "add -munaligned-access"),
        ("cortex-m4 -DKL_PORTABLE", "--cpu generic"),
    ):
        is_built, printed = compile_model(export, compiler + flags)
        assert is_built
        assert re.search(f"model was exported for cortex-m4, .* {advised}\\b", printed)
    for flags in ("cortex-m4", "cortex-m33", "cortex-m3 -Dmodel_ANY_CORE"):
        assert compile_model(export, compiler + flags) == (True, "")


@cache
def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def sources_that_mention(pattern):
    """In themselves or in a header of their own kind of kernel."""

    def mentions(path, source):
        is_everywhere = path.parent.name in ("schema", "runtime") or path.stem in ("kl_element", "kl_map", "kl_rows")
        return (path == source or not is_everywhere) and re.search(pattern, without_comments(path))

    sources = c_files.translation_units(c_files.kernel_names(), ())
    return [source for source in sources if any(mentions(path, source) for path in c_files.with_headers([source]))]


def listing(command, source):
    words = [*command.split(), "-O2", "-ffreestanding", *INCLUDES, "-S", "-o", "-", source]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def test_no_double_constant_stands_outside_a_function():
    """There GCC would keep to -fsingle-precision-constant, in spite of the pragma."""
    need_gcc("cortex-m4")
    for source in sources_that_mention(r"\bdouble\b"):
        assert listing(f"{GCC} -fsingle-precision-constant", source) == listing(GCC, source), source.name


def fused_lines(source, flags=""):
    files, place = {}, None
    for line in listing(f"{CLANG_M7} -ffp-contract=fast -DKL_PORTABLE -gline-tables-only {flags}", source).splitlines():
        if found := re.match(r'\t\.file\t(\d+) .*"(.+)"', line):
            files[found[1]] = found[2]
        elif found := re.match(r"\t\.loc\t(\d+) (\d+)", line):
            place = f"{files[found[1]]}:{found[2]}"
        elif re.match(r"\tvfn?m[as]", line):
            yield place


def test_clang_finds_no_product_to_fuse():
    """If this fails, put the product that is added on the line that it names through kl_rounded."""
    need_program("clang", "clang")
    assert any(fused_lines(c_files.source_file("kl_exponential.c"), "-DKL_NO_CONTRACTION"))
    sources = sources_that_mention(r"\b(float|double|kl_any_f\d+)\b")
    assert sorted({line for source in sources for line in fused_lines(source)}) == []
