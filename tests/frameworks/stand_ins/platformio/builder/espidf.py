"""It scans the libraries for their folders of headers and forgets them, so PlatformIO runs their scripts again."""

from platformio.builder.tools.piolib import ProjectAsLibBuilder
from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
ProjectAsLibBuilder(env, "$PROJECT_DIR").search_deps_recursive()
assert any(library.is_dependent for library in env.GetLibBuilders())
env.Replace(__PIO_LIB_BUILDERS=None)

# Flags that come after the scan, as those of a debug build do, must reach a library too.
env.Append(CFLAGS=["$CORE_FLAGS", "-Og"], ASPPFLAGS=["$CORE_FLAGS"])
