"""The deepest that the stack can grow, worked out from a linked ELF that has kept its relocations.

A function's frame is the sum of all that its instructions take from the stack. An indirect call may reach any function
whose address is taken by code or data that the entry point can reach.
"""

import re
import subprocess
from bisect import bisect_right
from collections import defaultdict

_LABEL = re.compile(r"([0-9a-f]+) <(.+)>:$")
_INSTRUCTION = re.compile(r"\s*[0-9a-f]+:\t(\S+)\s*([^@;]*)")
_BRANCH = re.compile(r"(bl?|b(eq|ne|cs|cc|mi|pl|hi|ls|ge|lt|gt|le)\w*|cbn?z|jal|j)(\.[nw])?")
_CALL_RELOCATION = re.compile("CALL|JUMP|JAL|BRANCH|RELAX|ALIGN|PC11|PC9|ADD|SUB|SET|NONE")


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _register_bytes(operands):
    total = 0
    for item in operands.partition("{")[2].partition("}")[0].split(", "):
        first, _, last = item.partition("-")
        total += (int(last[1:]) - int(first[1:]) + 1 if last else 1) * (8 if first[0] == "d" else 4)
    return total


def _stack_taken(mnemonic, operands):
    if mnemonic.startswith(("push", "vpush")) or (
        mnemonic.startswith(("stmdb", "vstmdb")) and operands.startswith("sp!")
    ):
        return _register_bytes(operands)
    if match := re.search(r"\[sp, #-(\d+)\]!", operands) or re.match(r"sp,sp,-(\d+)", operands):
        return int(match[1])
    if mnemonic.startswith("sub") and (match := re.fullmatch(r"sp, (?:sp, )?#(\d+)", operands)):
        return int(match[1])
    is_release = mnemonic.startswith("add") and re.fullmatch(r"sp, ?(sp, ?)?#?\d+", operands)
    is_read = mnemonic.startswith(("ldm", "stm", "vldm", "vstm", "cmp", "str", "sw"))
    assert is_release or is_read or not operands.startswith("sp,"), f"cannot follow `{mnemonic} {operands}`"
    return 0


class StackAnalysis:
    def __init__(self, elf, tools):
        """`tools` is the prefix of objdump and readelf."""
        self.frames, self._calls, self._indirect = defaultdict(int), defaultdict(set), set()
        self.addresses, self._references = {}, defaultdict(set)
        symbols = re.findall(
            r": ([0-9a-f]{8}) +\w+ (FUNC|OBJECT) .* (\S+)$", _output(f"{tools}readelf", "-sW", elf), re.M
        )
        self._functions = {int(value, 16) & ~1 for value, kind, _ in symbols if kind == "FUNC"}
        self.addresses = {name: int(value, 16) & ~(kind == "FUNC") for value, kind, name in symbols}
        self._starts = sorted({int(value, 16) & ~(kind == "FUNC") for value, kind, _ in symbols})
        self._read_code(_output(f"{tools}objdump", "-d", "--no-show-raw-insn", elf))
        self._read_references(elf, tools)

    def _owner(self, address):
        return self._starts[bisect_right(self._starts, address) - 1]

    def _read_code(self, listing):
        function, falls_through = None, False
        for line in listing.splitlines():
            if label := _LABEL.match(line):
                previous, function = function, self._owner(int(label[1], 16))
                if falls_through and function != previous:
                    self._calls[previous].add(function)
            elif (match := _INSTRUCTION.match(line)) and function in self._functions:
                mnemonic, operands = match[1], match[2].partition(" # ")[0].strip()
                if mnemonic.startswith((".", "nop", "unimp")) or (mnemonic, operands) == ("movs", "r0, r0"):
                    continue
                self.frames[function] += _stack_taken(mnemonic, operands)
                if _BRANCH.fullmatch(mnemonic) and (target := re.search(r"([0-9a-f]+) <", operands)):
                    self._calls[function] |= {self._owner(int(target[1], 16))} - {function}
                elif mnemonic.startswith(("blx", "jalr")) or (
                    mnemonic in ("bx", "jr") and operands not in ("lr", "t0")
                ):
                    self._indirect.add(function)
                falls_through = not re.fullmatch(r"(b|bx|j|jr|ret|udf)(\.[nw])?", mnemonic) and "pc" not in operands

    def _read_references(self, elf, tools):
        words = {}
        for address, data in re.findall(
            r"^ ([0-9a-f]+) ((?:[0-9a-f]{8} ){1,4})", _output(f"{tools}objdump", "-s", elf), re.M
        ):
            for index, word in enumerate(data.split()):
                words.setdefault(int(address, 16) + 4 * index, int.from_bytes(bytes.fromhex(word), "little"))
        pattern = r"^([0-9a-f]{8}) +\w+ (R_\w+) +([0-9a-f]{8}) +\S+(?: \+ (\w+))?"
        for place, kind, value, addend in re.findall(pattern, _output(f"{tools}readelf", "-rW", elf), re.M):
            if not _CALL_RELOCATION.search(kind):
                target = words[int(place, 16)] if kind == "R_ARM_ABS32" else int(value, 16) + int(addend or "0", 16)
                # An address inside a function is a jump table's.
                if self._owner(target) not in self._functions or target & ~1 in self._functions:
                    self._references[self._owner(int(place, 16))].add(self._owner(target))

    def depth(self, name, through_table=0):
        """`through_table` is the most that a call through the kernel table takes."""
        reached = [self.addresses[name]]
        for node in reached:
            reached += (self._calls[node] | self._references[node]) - set(reached)
        taken = {target for node in reached for target in self._references[node]} & self._functions

        def deepest(function, path):
            assert not self._calls[function] & path, f"{name} is recursive"
            indirect = function in self._indirect
            callees = self._calls[function] | (taken - path - {function} if indirect else set())
            below = (
                deepest(callee, path | {function})
                for callee in callees
                if not self._leads_back(callee, path | {function})
            )
            return self.frames[function] + max([through_table * indirect, *below])

        return deepest(reached[0], frozenset())

    def _leads_back(self, function, path):
        """True only for a target that an indirect call cannot really have, since direct calls form no cycle."""
        reached = [function]
        for node in reached:
            reached += self._calls[node] - set(reached)
        assert not any(function in self._calls[node] for node in reached), f"the function at {function:#x} is recursive"
        return not path.isdisjoint(reached)
