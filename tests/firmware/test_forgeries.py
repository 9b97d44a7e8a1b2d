"""No payload that the loader accepts takes a core outside the payload and the arena."""

from pathlib import Path

import pytest

import kernlet
from kernlet.device.build_cache import generated_file
from kernlet.native import lib
from support.guarded import GUARDED_CPUS, GUARDED_REGIONS, GuardFault, run_guarded
from support.models import ModelBuilder
from support.programs import scattered

EVERY_KERNEL = Path(__file__).parents[1] / f"image/fixtures/format{lib.KL_FORMAT_VERSION}"
each_core = pytest.mark.parametrize("cpu", [pytest.param(c, marks=pytest.mark.xdist_group(c)) for c in GUARDED_CPUS])


@each_core
def test_forged_steps_stay_inside(cpu):
    images = [kernlet.load(path) for path in sorted(EVERY_KERNEL.glob("*/*.kimg"))]
    assert run_guarded(cpu, images, forgeries=100) > 20 * len(images) > 0


def transposition():
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.input((5, 6)), [1, 0]])
    return kernlet.compile(model.finish())


def run_straying(cpu, image, access):
    source = f"""#include "kl_regions.h"
        kl_status kl_transpose_run(kl_model *model, const void *record) {{
            return (void)model, (void)record, {access}, KL_OK;
        }}
    """
    with pytest.raises(GuardFault, match=f"transpose faults on {cpu}"):
        run_guarded(cpu, [image], 20, replacements=[generated_file("stray.c", source.encode())])


@each_core
@pytest.mark.parametrize(
    "access",
    [
        "(void)((volatile uint8_t *)model->arena)[model->header->arena_bytes]",
        "((volatile uint8_t *)model->arena)[-1] = 0",
        "(void)((const volatile uint8_t *)model->header)[model->header->payload_bytes]",
        "*(volatile uint8_t *)record = 0",
    ],
)
def test_the_guard_catches_one_stray_byte(cpu, access):
    run_straying(cpu, transposition(), access)


@pytest.mark.parametrize("cpu", ["cortex-m4", "rv32imc"])
def test_forged_steps_stay_inside_their_regions(cpu):
    """tools/fuzz_runtime.py does this for every kernel and core, which takes a second build of each."""
    images = [transposition(), kernlet.load(EVERY_KERNEL / "elementwise_binary/add_s8.kimg")]
    images = [scattered(image, GUARDED_REGIONS) for image in images]
    assert run_guarded(cpu, images, forgeries=300) > 60 * len(images)
    end_of_first = "(volatile uint8_t *)kl_arena_at(model, 0) + kl_region_bytes(model->header, 0)"
    run_straying(cpu, images[0], f"(void)*({end_of_first})")
    run_straying(cpu, images[0], "((volatile uint8_t *)kl_arena_at(model, kl_region_bytes(model->header, 0)))[-1] = 0")
