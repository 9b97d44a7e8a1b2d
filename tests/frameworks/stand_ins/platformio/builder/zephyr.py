"""The flags come from CMake by language, so the core's are not in CCFLAGS."""

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
env.Append(CFLAGS=["$CORE_FLAGS", "-Os", "-std=c99"], ASPPFLAGS=["$CORE_FLAGS", "-xassembler-with-cpp"])
