"""Links a program for QEMU. Each framework adds the compiler's flags in its own way."""

import os
import shutil
from pathlib import Path

from SCons.Script import AlwaysBuild, Default, DefaultEnvironment

WINDOWS_LINE = 8191

env = DefaultEnvironment()
stand_ins = Path(env.PioPlatform().get_dir()).resolve().parent
cpu = env.BoardConfig().get("build.cpu")
fpu = ["-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"] if cpu == "cortex-m4" else []
env.Replace(
    STAND_INS=str(stand_ins),
    CORE_FLAGS=["-mthumb", f"-mcpu={cpu}", *fpu],
    CC="arm-none-eabi-gcc",
    CXX="arm-none-eabi-g++",
    AR="arm-none-eabi-ar",
    RANLIB="arm-none-eabi-ranlib",
    CCFLAGS=["-Wall", "-Wextra", "-Werror", "-ffunction-sections", "-fdata-sections", "-frecord-gcc-switches"],
    CPPPATH=[str(stand_ins / "mps2")],
    LINK="$CC",
    LINKFLAGS=["$CORE_FLAGS", "-nostartfiles", "-Wl,--gc-sections"],
    LDSCRIPT_PATH=str(stand_ins / "mps2/mps2.ld"),
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
)

if env.GetProjectOption("custom_windows", ""):
    spawn = env["SPAWN"]

    def spawn_as_on_windows(shell, escape, program, words, environment):
        if len(" ".join(words)) > WINDOWS_LINE:
            print("The command line is too long.")
            return 1
        return spawn(shell, escape, program, words, environment)

    # PlatformIO sets that limit on Windows, and the flags of a large framework pass it.
    env.Replace(SPAWN=spawn_as_on_windows, MAXLINELENGTH=WINDOWS_LINE - 512)
    env.Append(CPPDEFINES=[("FILLER", "x" * WINDOWS_LINE)])


def upload(target, source, env):
    """The board's flash is a folder that the test names."""
    board = Path(os.environ["STAND_IN_BOARD"])
    shutil.copy(str(source[0]), board / "flash.elf")
    (board / "port").write_text(env.subst("$UPLOAD_PORT"))


env.BuildSources("$BUILD_DIR/mps2", str(stand_ins / "mps2"))
program = env.BuildProgram()
AlwaysBuild(env.Alias("upload", program, upload))
Default(program)
