"""The flags are in CCFLAGS, and the assembler gets the core's."""

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
core = env.subst("$STAND_INS/arduino/cores/mps2")
env.Append(
    CCFLAGS=["$CORE_FLAGS", "-Os"],
    CXXFLAGS=["-std=gnu++11", "-fno-rtti", "-fno-exceptions"],
    ASPPFLAGS=["$CORE_FLAGS", "-x", "assembler-with-cpp"],
    CPPDEFINES=[("F_CPU", "$BOARD_F_CPU")],
    CPPPATH=[core],
)
env.Prepend(LIBS=[env.BuildLibrary("$BUILD_DIR/core", core)])
