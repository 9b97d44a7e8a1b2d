"""What a lowering rule writes its steps with."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import Protocol

from kernlet.ir.decisions import Decision
from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ir.program import WORD, Access, Buffer, Constant, Label, Region, Step, Work
from kernlet.lowering.candidates import Fields, Offer
from kernlet.ops.base import OPERATORS, check_options, require
from kernlet.options import Options
from kernlet.targets.cores import find_target
from kernlet.targets.prices import price_list

Operand = Tensor | Region

_MOST_OPERANDS = 3  # no kernel reads more operands than this element by element


def alignment_of(tensor: Tensor) -> int:
    return max(WORD, tensor.dtype.itemsize)


class Chooser(Protocol):
    """Decides among the rules and their offers. It is given to the builder, because the rules import this module."""

    def lower(self, builder: "Builder", node: Node) -> None: ...

    def emit_best(self, builder: "Builder", node: Node, offers: Sequence[Offer]) -> None: ...


class Builder:
    def __init__(self, options: Options, chooser: Chooser) -> None:
        self.options = options
        self.target = find_target(options.cpu)
        self.flash = options.flash_timing
        self.prices = price_list(self.target.prices)
        self.spare_ram = 0  # bytes that the current node may take as scratch, to run faster
        self.spare_flash = 0
        self.uses: Mapping[Tensor, int] = {}  # how often the model's nodes use each constant
        self.operator_counts: Mapping[str, int] = {}  # the model's nodes of each operator
        self.steps: list[Step] = []
        self.reset_steps: list[Step] = []
        self.labels: list[Label] = []  # the targets of jumps, as indices into `steps`
        self.resumption = Label(is_resumption=True)
        self.load_steps = 0  # the first so many of the reset steps set up what a reset keeps
        self.end_of_inference = Label()  # marked if a training step goes on from there
        self.max_jumps = 0  # a rule that jumps backwards adds its share
        self.state: MutableMapping[object, Region] = {}  # what rules keep from one node to the next
        self.layers: tuple[int, ...] = ()  # of the source model, whose steps are being emitted
        self.linked_kernels: set[str] = set()
        self.decisions: list[Decision] = []
        self.is_trial = False
        self.unpacked_bytes = 0  # in a trial, the constants of the offers that were taken
        self._chooser = chooser
        self._current = self.steps
        self._places: MutableMapping[Tensor, Region] = {}
        self._node = Node("", [], [])

    def trial(self) -> "Builder":
        """A builder that starts from this one's state, leaves that unchanged, and packs no offer."""
        trial = Builder(self.options, self._chooser)
        trial.is_trial, trial._node, trial.uses = True, self._node, self.uses
        trial.spare_ram, trial.spare_flash = self.spare_ram, self.spare_flash
        trial.linked_kernels, trial.operator_counts = set(self.linked_kernels), self.operator_counts
        trial.state, trial._places = ChainMap({}, self.state), ChainMap({}, self._places)
        return trial

    def lower(self, node: Node) -> None:
        """A rule may call this on nodes of a subgraph, or on simpler nodes that it makes up."""
        check_options(node)
        if OPERATORS[node.op].is_pure and not any(tensor.size for tensor in node.outputs):
            return
        with self.working_on(node):
            self._chooser.lower(self, node)

    @contextmanager
    def working_on(self, node: Node) -> Iterator[None]:
        """Steps emitted inside are counted as part of the node's layers."""
        outer = self.layers, self._node
        self.layers, self._node = node.layers or self.layers, node
        try:
            yield
        finally:
            self.layers, self._node = outer

    def emit(self, kernel: str, fields: Fields, macs: int = 0, work: Work | None = None) -> None:
        """Appends a step. `fields` fill kl_KERNEL_record, and every pointer in them is an Access."""
        is_offered = self.is_trial or self.options.kernels is None or kernel in self.options.kernels
        require(is_offered, f"it needs the kernel {kernel}, which the firmware lacks")
        self.linked_kernels.add(kernel)
        self._current.append(Step(kernel, fields, self.layers, macs, work or self.work_per_element(kernel)))

    def flash_share(self, constant: Tensor, size: int) -> int:
        """This node's share of `size` bytes made from the constant. They are stored once for all its uses."""
        return size // self.uses.get(constant, 1)

    def work_per_element(self, kind: str) -> Work:
        """The work of a kernel whose time is proportional to the size of the node's largest tensor."""
        sizes = (tensor.size for tensor in (*self._node.operands[:_MOST_OPERANDS], *self._node.outputs[:1]) if tensor)
        return Work(kind, {"element": max(sizes, default=1)})

    def emit_best(self, *offers: Offer) -> None:
        """Emits the best of the offers. A rule calls it for a part of its work that several kernels can do."""
        self._chooser.emit_best(self, self._node, offers)

    def emit_offer(self, offer: Offer) -> None:
        records: list[Fields]
        if self.is_trial:
            self.unpacked_bytes += offer.flash_bytes
            records = [{"scratch": self.scratch(offer.scratch_bytes)}]
        else:
            records = list(offer.records())
        for fields in records:
            self.emit(offer.kernel, fields, offer.macs // len(records), offer.work.times(1 / len(records)))

    def place(self, operand: Operand) -> Region:
        """Where a tensor is. It gets a buffer of its own when first asked for, unless it was made an alias."""
        if isinstance(operand, Region):
            return operand
        if operand not in self._places:
            alignment = alignment_of(operand)
            self._places[operand] = Region.whole(
                Buffer(operand.name, operand.nbytes, alignment, operand.is_variable)
                if operand.data is None
                else Constant(operand.data.tobytes(), alignment)
            )
        return self._places[operand]

    def alias(self, tensor: Tensor, region: Region) -> None:
        """Makes the region the tensor's place. Nothing may change it while the tensor is still needed.

        A tensor that was given a place before its node was lowered gets a copy instead.
        """
        assert region.size == tensor.nbytes
        assert region.start % alignment_of(tensor) == 0
        if self._places.setdefault(tensor, region) != region:
            self.emit_copy(region, self.place(tensor))

    def emit_copy(self, source: Region, target: Region) -> None:
        fields = {"input": self.read(source, lead=0), "output": self.write(target), "bytes": target.size}
        self.emit("copy", fields, work=Work("copy", {"byte": target.size}))

    def read(self, operand: Operand, lead: int | None = None, exact_lead: int | None = None) -> Access:
        """With a `lead`, the step's one output may overwrite the operand, from `lead` or more bytes below it.

        It may also do so from just `exact_lead` bytes below, which suits a kernel that goes channel by channel.
        """
        return Access(self.place(operand), reads=True, writes=False, lead=lead, exact_lead=exact_lead)

    def write(self, operand: Operand) -> Access:
        return Access(self.place(operand), reads=False, writes=True)

    def update(self, operand: Operand) -> Access:
        return Access(self.place(operand), reads=True, writes=True)

    def scratch(self, size: int, alignment: int = WORD) -> Access:
        """Bytes for one step alone."""
        return Access(Region.whole(Buffer("scratch", size, alignment)), reads=False, writes=True, is_scratch=True)

    def constant(self, data: Array | bytes, alignment: int = WORD) -> Access:
        return self.read(Region.whole(Constant(data if isinstance(data, bytes) else data.tobytes(), alignment)))

    def mark(self, label: Label) -> None:
        """Points the label at the next step to be emitted."""
        label.step = len(self._current)
        if self._current is self.steps:
            self.labels.append(label)

    @contextmanager
    def on_reset(self) -> Iterator[None]:
        """Steps emitted inside run when the model is loaded or reset, instead of in each invocation."""
        outer, self._current = self._current, self.reset_steps
        try:
            yield
        finally:
            self._current = outer
