"""Reads each module's module.yml and Kconfig, and writes the application's configuration for C and for CMake."""

import sys
from pathlib import Path

import kconfiglib
import yaml

settings, *folders = map(Path, sys.argv[1:])
modules = {folder: yaml.safe_load((folder / "zephyr/module.yml").read_text()) for folder in folders}
menus = [
    Path(__file__).with_name("Kconfig"),
    *(folder / module["build"]["kconfig"] for folder, module in modules.items()),
]
Path("Kconfig").write_text("".join(f'source "{menu}"\n' for menu in menus))

kconfig = kconfiglib.Kconfig("Kconfig")
kconfig.warn_assign_undef = True
kconfig.load_config(str(settings))
kconfig.write_autoconf("autoconf.h")
if kconfig.warnings:
    sys.exit("Zephyr stops at Kconfig's warnings")

lines = [f'set(CONFIG_{name} "{symbol.str_value}")' for name, symbol in kconfig.syms.items() if symbol.config_string]
for folder, module in modules.items():
    lines.append(f'list(APPEND module_names "{module["name"]}")')
    lines.append(f'list(APPEND module_folders "{folder / module["build"]["cmake"]}")')
Path("configuration.cmake").write_text("\n".join(lines))
