"""Which instructions of the tuned loops a core has run, from QEMU's log of the blocks that it translated."""

import re

from kernlet.device.build_cache import compile_objects, run_tool
from kernlet.device.toolchains import find_toolchain
from kernlet.native import c_files
from support.needs import need_gcc

_INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t([a-z].*)$", re.MULTILINE)
_PADDING = ("nop", "unimp")  # the second is how RISC-V reads the zeros that a linker fills with
_MARK = "kl_build_the_S_files_"  # KL_MARK_OF names a symbol for the linker, with no code behind it


class LoopCoverage:
    """Adds up over firmwares that GCC built. An instruction is known by its function and its offset in it."""

    def __init__(self, cpu, isas, log):
        self._prefix = need_gcc(cpu)
        self._toolchain, self._isas, self._log = find_toolchain(cpu, "gcc"), isas, log
        self._listed, self._run = {}, set()
        self.qemu_arguments = ["-d", "in_asm,op", "-D", str(log)]

    def _tool(self, name, *arguments):
        return run_tool([self._prefix + name, *arguments])

    def _functions(self):
        files = [path for isa in self._isas for path in (c_files.MICROKERNELS / isa).glob("*.[cS]")]
        objects = compile_objects(self._toolchain.command, self._toolchain.flags, files)
        names = re.findall(r" [WT] (\w+)", self._tool("nm", "--defined-only", *objects))
        return {name for name in names if not name.startswith(_MARK)}

    def add(self, firmware):
        """Reads the log, once QEMU has ended."""
        blocks = [
            (int(re.search(r"0x(\w+):", block)[1], 16), block.count("\n ---- "))
            for block in self._log.read_text().split("IN:")[1:]
        ]
        listing = self._tool("objdump", "--disassemble", "--no-show-raw-insn", firmware.code.path)
        for start, name, body in re.findall(r"^(\w+) <(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.MULTILINE | re.DOTALL):
            if name.endswith(self._isas):
                lines = [(int(at, 16), text) for at, text in _INSTRUCTION.findall(body)]
                keys = [(name, at - int(start, 16)) for at, _ in lines]
                self._listed.update((key, text) for key, (_, text) in zip(keys, lines, strict=True))
                index_of = {at: index for index, (at, _) in enumerate(lines)}
                for at, count in blocks:
                    if at in index_of:
                        self._run.update(keys[index_of[at] :][:count])

    def missed(self):
        """The loops that no firmware had, and the instructions that never ran, apart from padding."""
        absent = sorted(self._functions() - {name for name, _ in self._listed})
        left = [(*key, text) for key, text in self._listed.items() if key not in self._run]
        return absent + [f"{name}+{offset:#x}: {text}" for name, offset, text in left if not text.startswith(_PADDING)]
