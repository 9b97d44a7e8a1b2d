"""The C around a plugin's own. The same files serve the simulator, the firmware and the export."""

from collections.abc import Collection, Iterable
from pathlib import Path

from kernlet.frontends.plugins.loading import Definition
from kernlet.image.c_text import comment
from kernlet.image.image import Image
from kernlet.native import c_files
from kernlet.native.plugin_kernels import identifier, is_plugin, kernel_id, plugin_of


def built_in(kernels: Iterable[str]) -> list[str]:
    return [kernel for kernel in kernels if not is_plugin(kernel)]


def plugin_files(image: Image) -> dict[str, bytes]:
    """One for each plugin in C that the image uses, named for it. Raises PluginError if one has not been given."""
    image.require_plugins(only_c=True)
    return dict(_unit(each.kernel, each) for each in image.source.plugins if each.kernel in image.kernels)


def runtime_headers(files: Iterable[bytes]) -> list[Path]:
    """Those that the files include. A plugin may use any, such as kl_math.h."""
    return [header for text in files for header in c_files.included_by(text.decode())]


def _prototypes(kernel: str) -> str:
    return f"kl_plugin_function kl_{identifier(kernel)}_run;\nkl_plugin_predicate kl_{identifier(kernel)}_check;\n"


def _unit(kernel: str, definition: Definition) -> tuple[str, bytes]:
    """The user's functions are in the same file as their callers, so they can be static."""
    name, kind = f"kl_{identifier(kernel)}", definition.kind
    accepted = f"kl_plugin_predicate *const c_check = &{kind.c_check};\n    return c_check(call);"
    head = f"""/* The C of {comment(definition.name)}, wrapped by kernlet. */
#include "kl_plugin.h"

#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function" /* those of other plugins in the same file */
#endif

{definition.c_source}"""
    callers = f"""#line {len(head.splitlines()) + 2} "{name}.c"
{_prototypes(kernel)}
KL_SHARED kl_status {name}_run(const kl_plugin_call *call) {{
    kl_plugin_function *const c_function = &{kind.c_function};
    return c_function(call);
}}

KL_SHARED bool {name}_check(const kl_plugin_call *call) {{
    {accepted if kind.c_check else "return call != NULL;"}
}}
"""
    return f"{name}.c", (head + callers).encode()


def kernel_table(
    symbol: str, kernels: Collection[str], entry: str = "KL_CHECKED_KERNEL", end: str = "KL_END_OF_KERNELS"
) -> str:
    """As c_files.kernel_table, for kernels that may be plugins'."""
    plugins = {f"{symbol}_{identifier(kernel)}": kernel for kernel in sorted(kernels) if is_plugin(kernel)}
    table = c_files.kernel_table(
        symbol, built_in(kernels), entry, end, {name: kernel_id(k) for name, k in plugins.items()}
    )
    adapters = "".join(_adapter(name, kernel) for name, kernel in plugins.items())
    return f'#include "kl_plugin.h"\n{adapters}\n{table}' if plugins else table


def _adapter(name: str, kernel: str) -> str:
    literal = "".join(letter if letter.isalnum() else f"\\{ord(letter):03o}" for letter in plugin_of(kernel))
    return f"""
{_prototypes(kernel)}typedef kl_plugin_record kl_{name}_record;
KL_DECLARE_KERNEL({name});

kl_status kl_{name}_run(kl_model *model, const void *record) {{
    return kl_plugin_run(model, record, kl_{identifier(kernel)}_run);
}}

bool kl_{name}_check(const kl_model *model, const void *record) {{
    return kl_plugin_check(model, record, "{literal}", kl_{identifier(kernel)}_check);
}}
"""
