"""Builds a bare-metal program for the board."""

from pathlib import Path

from SCons.Script import Default, DefaultEnvironment

env = DefaultEnvironment()
core = ["-mthumb", f"-mcpu={env.BoardConfig().get('build.cpu')}"]
env.Replace(
    CC="arm-none-eabi-gcc",
    AR="arm-none-eabi-ar",
    RANLIB="arm-none-eabi-ranlib",
    CCFLAGS=[*core, "-Os", "-Wall", "-Wextra", "-ffunction-sections", "-fdata-sections"],
    LINKFLAGS=[*core, "-nostartfiles", "-Wl,--gc-sections"],
    LDSCRIPT_PATH=str(Path(env.PioPlatform().get_dir(), "mps2.ld")),
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
)
Default(env.BuildProgram())
