import subprocess

import numpy as np

import kernlet
from support.examples import DIGITS
from support.learning import mirrored_digits
from support.sanitizer import STRICT

# It learns from each image and class on standard input, and writes each loss and then the parameters.
APPLICATION = """
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "digits.h"
#include "other.h"

#define EXPECT(condition) if (!(condition)) return printf("line %d", __LINE__)

static uint8_t room[digits_PARAMETERS_BYTES + 1], *const block = room + 1, now[digits_PARAMETERS_BYTES];

static int holds_the_block(void) {
    return digits_save_parameters(now, sizeof now) == KL_OK && !memcmp(now, block, sizeof now);
}

int main(void) {
    float target[digits_TARGET_ELEMENTS] = {NAN};
    EXPECT(digits_train_step() == KL_ERROR_NOT_READY && digits_set_class(0) == KL_ERROR_NOT_READY);
    EXPECT(digits_restore_parameters(block, sizeof now) == KL_ERROR_NOT_READY && digits_loss() == 0);
    EXPECT(digits_init() == KL_OK && digits_self_test() == KL_OK);
    EXPECT(other_init() == KL_OK && digits_set_learning_rate(0.03125f) == KL_OK);
    EXPECT(digits_set_class(10) == KL_ERROR_INDEX && other_set_class(0) == KL_ERROR_INDEX);
    while (fread(digits_input(0), digits_INPUT0_BYTES, 1, stdin) == 1) {
        EXPECT(digits_set_class((uint32_t)getchar()) == KL_OK && digits_train_step() == KL_OK);
        const float loss = digits_loss();
        fwrite(&loss, sizeof loss, 1, stdout);
    }
    EXPECT(digits_save_parameters(block, sizeof now - 1) == KL_ERROR_PARAMETERS);
    EXPECT(digits_save_parameters(block, sizeof now) == KL_OK);
    EXPECT(digits_reset() == KL_OK && digits_invoke() == KL_OK && holds_the_block());
    EXPECT(digits_set_target(target) == KL_OK && digits_train_step() == KL_ERROR_NOT_FINITE && isnan(digits_loss()));
    EXPECT(digits_set_class(1) == KL_OK && digits_set_learning_rate(INFINITY) == KL_OK);
    EXPECT(digits_train_step() == KL_ERROR_NOT_FINITE && holds_the_block());
    for (size_t at = 0; at < sizeof now; at++) {
        block[at] ^= 0x10;
        const kl_status expected = at < 4 || (at >= 8 && at < 16) ? KL_ERROR_PARAMETERS : KL_ERROR_CHECKSUM;
        EXPECT(digits_restore_parameters(block, sizeof now) == expected);
        block[at] ^= 0x10;
        EXPECT(holds_the_block());
    }
    EXPECT(other_restore_parameters(block, sizeof now) == KL_ERROR_PARAMETERS);
    EXPECT(digits_restore_parameters(block, sizeof now - 1) == KL_ERROR_PARAMETERS);
    EXPECT(digits_init() == KL_OK && !holds_the_block());
    EXPECT(digits_restore_parameters(block, sizeof now) == KL_OK && holds_the_block());
    return fwrite(block, sizeof now, 1, stdout) != 1;
}
"""


def test_an_export_learns_what_the_trainer_does(cli, tmp_path):
    settings = "--trainable", "1", "--optimizer", "adam", "--batch-size", "2", "--self-test"
    assert cli("export", DIGITS, "-o", "digits", "--name", "digits", *settings).status == 0
    other = kernlet.trace(lambda x: x @ np.ones((2, 2), "float32"), np.ones((1, 2), "float32"))
    kernlet.export(kernlet.compile(other, training={"loss": "mse"}), "other", "other")
    (tmp_path / "main.c").write_text(APPLICATION)
    sources = {path.name: path for folder in ("other", "digits") for path in (tmp_path / folder).glob("*.c")}
    subprocess.run(["cc", *STRICT, "-Idigits", "-Iother", "main.c", *sources.values(), "-o", "learn"], check=True)

    trainer, (samples, classes) = (
        kernlet.Trainer(DIGITS, optimizer="adam", learning_rate=0.03125, batch_size=2),
        mirrored_digits(),
    )
    lessons = [(trainer.machine.prepare(sample)[0], label) for sample, label in zip(samples[:9], classes, strict=False)]
    done = subprocess.run(
        ["./learn"],
        input=b"".join(x.tobytes() + bytes([label]) for x, label in lessons),
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-12:]
    losses = np.float32([trainer.step(*lesson) for lesson in lessons])
    assert done.stdout == losses.tobytes() + trainer.save_parameters()


def test_another_export_has_none_of_it(tmp_path):
    kernlet.export(kernlet.compile(DIGITS), tmp_path, "digits")
    assert not [path.name for path in tmp_path.iterdir() if "learn" in path.name or "gradient" in path.name]
    assert "train" not in (tmp_path / "digits.h").read_text()


def test_tflms_interface_is_refused_because_it_would_not_see_what_was_learned(cli):
    done = cli("export", DIGITS, "-o", "c", "--name", "digits", "--trainable", "1", "--tflm-api")
    assert done.err == "error: TFLM's interface cannot learn: leave out --tflm-api, and infer with digits_invoke\n"
