"""PlatformIO runs this to export the project's models and add them to its build. docs/frameworks.md has the options.

The runtime's sources come from the export too, so that they always match the kernlet that compiled the model.
"""

import hashlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

import SCons.Script


def _fail(message: str) -> NoReturn:
    print(f"kernlet: {message}", file=sys.stderr)
    sys.exit(1)


def _core_facts(env: Any) -> list[str]:
    facts = env.BoardConfig().get("build", {}) if "BOARD" in env else {}
    return [f"{key}={value}" for key, value in sorted(facts.items()) if isinstance(value, str)]


def _cpu(program: str, facts: list[str]) -> str:
    answer = subprocess.run([program, "platformio-cpu", "--", *facts], stdout=subprocess.PIPE, text=True, check=False)
    return answer.stdout.strip() or _fail(
        f"{program} is older than this library: upgrade it, or set custom_kernlet_cpu"
    )


def _program(env: Any) -> str:
    wanted = env.GetProjectOption("custom_kernlet_program", "kernlet")
    folders = (None, Path(env.subst("$PYTHONEXE")).parent)
    names = (str(Path(env["PROJECT_DIR"], wanted)), wanted)  # before Python 3.12, Windows finds no Path
    found = (shutil.which(name, path=path) for name in names for path in folders)
    return next(filter(None, found), None) or _fail(
        f"cannot find `{wanted}`: install kernlet with pip, or give its path as custom_kernlet_program"
    )


def _models(env: Any) -> dict[str, Path]:
    """Each line is a path, or NAME=path."""
    lines = [line.strip() for line in env.GetProjectOption("custom_kernlet_model", "").splitlines() if line.strip()]
    named = [
        line.partition("=")[::2] if line.partition("=")[0].strip().isidentifier() and "=" in line else ("model", line)
        for line in lines
    ]
    models = {name.strip(): Path(env["PROJECT_DIR"], path.strip().strip("\"'")) for name, path in named}
    if not models or len(models) != len(lines):
        _fail("set custom_kernlet_model in platformio.ini to a model's path, or to a NAME=path line for each model")
    for path in models.values():
        if not path.is_file():
            _fail(f"custom_kernlet_model names {path}, which is not a file")
    return models


def _flags(env: Any) -> list[str]:
    """Quotes group words. A backslash is part of a Windows path, and escapes nothing."""
    words = shlex.shlex(env.GetProjectOption("custom_kernlet_flags", ""), posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    try:
        return list(words)
    except ValueError:
        _fail("custom_kernlet_flags has a quote that is not closed")


def _export(env: Any, folder: Path) -> None:
    program, models = _program(env), _models(env)
    cpu, facts = env.GetProjectOption("custom_kernlet_cpu", ""), _core_facts(env)
    options = ["--agent", *_flags(env)]
    named = (Path(env["PROJECT_DIR"], word.rpartition("=")[2]) for word in options)  # such as a plugin
    files = [*models.values(), *filter(Path.is_file, named)]
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    # Installing kernlet again writes its program again.
    identity = repr((list(models), contents, cpu or facts, options, Path(program).stat().st_mtime_ns))
    stamp = folder / "stamp"
    # A plugin or a front end's settings name other files, of which only kernlet knows.
    knows_all_files = not any(path.suffix.lower() in (".py", ".toml") for path in files)
    if knows_all_files and stamp.exists() and stamp.read_text(encoding="utf-8") == identity:
        return
    options = ["--cpu", cpu or _cpu(program, facts), *options]
    for old in filter(Path.is_file, folder.glob("*")):  # the objects stay, so only what changes is built again
        old.unlink()
    for name, path in models.items():
        print(f"kernlet: compiling {path.name}", flush=True)
        command = [program, "export", str(path), "--name", name, "-o", str(folder), *options]
        if subprocess.run(command, cwd=env["PROJECT_DIR"], check=False).returncode:
            _fail(f"{path.name} could not be compiled")
    stamp.write_text(identity, encoding="utf-8")


def _add_to_build(env: Any) -> None:
    folder = Path(env.subst("$BUILD_DIR"), "kernlet")
    _export(env, folder)
    env.Append(CPPPATH=[str(folder)])
    # Assembly is built by the command for C. Platforms put the core's flags in different variables, some leave the
    # FPU out of the assembler's, and on Windows that command moves a long line into a file.
    ours = env.Clone(ASPPCOM=env["CCCOM"])
    ours.Append(CCFLAGS=["-O2"])
    # ESP-IDF scans the libraries twice, and its flags are final only the second time. So the last scan's objects win.
    program = SCons.Script.DefaultEnvironment()
    scans = program.get("KERNLET_SCANS", [])
    objects = [
        ours.Object(str(folder / f"objects{len(scans)}" / f"{path.name}.o"), str(path))[0]
        for path in sorted(folder.glob("*.[cS]"))
    ]
    others = [file for file in env.Flatten(program.get("PIOBUILDFILES", [])) if not any(file in old for old in scans)]
    program.Replace(PIOBUILDFILES=others + objects, KERNLET_SCANS=[*scans, objects])


if not SCons.Script.GetOption("clean"):
    SCons.Script.Import("env")
    _add_to_build(globals()["env"])
