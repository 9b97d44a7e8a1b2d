"""Gathers the candidates for a node from its rules, and emits the one that is picked."""

from collections.abc import Sequence
from functools import partial

from kernlet.ir.decisions import Alternative, Decision
from kernlet.ir.graph import Node
from kernlet.ir.program import Buffer, Constant
from kernlet.lowering.builder import Builder
from kernlet.lowering.candidates import Candidate, Limits, Offer, flash_spent, objections, pick
from kernlet.lowering.rules import RULES, Lowering, Rule
from kernlet.ops.base import Refusal


class Selector:
    """With `explains`, it prices even a rule that has no rival, and leaves a Decision for each choice."""

    def __init__(self, explains: bool = False) -> None:
        self._explains = explains

    def lower(self, builder: Builder, node: Node) -> None:
        rules, declined = [], []
        for rule in RULES[node.op]:
            if unmet := next((condition for condition in rule.conditions if not condition.holds(node)), None):
                declined.append(Alternative(rule.name, f"it takes only {unmet.takes}"))
            else:
                rules.append(rule)
        if len(rules) == 1 and rules[0].lower and not self._is_explaining(builder):
            rules[0].lower(builder, node)
            return
        candidates, refusal = [], Refusal(f"no kernel takes {', '.join(map(str, node.inputs))}")
        for rule in rules:
            try:
                candidates += _candidates_of(rule, builder, node)
            except Refusal as reason:
                declined.append(Alternative(rule.name, str(reason)))
                refusal = reason
        if not candidates:
            raise refusal
        self._emit_one(builder, node, candidates, declined)

    def emit_best(self, builder: Builder, node: Node, offers: Sequence[Offer]) -> None:
        if len(offers) == 1:
            builder.emit_offer(offers[0])
        else:
            self._emit_one(builder, node, [_priced(offer, builder) for offer in offers], [])

    def choose(self, builder: Builder, node: Node, candidates: Sequence[Candidate]) -> Candidate:
        """The tools that measure every candidate replace this."""
        return pick(candidates, limits_of(builder))

    def _is_explaining(self, builder: Builder) -> bool:
        return self._explains and not builder.is_trial

    def _emit_one(self, builder: Builder, node: Node, candidates: list[Candidate], declined: list[Alternative]) -> None:
        chosen = self.choose(builder, node, candidates)
        if self._is_explaining(builder):
            alternatives = (*_with_verdicts(candidates, chosen, limits_of(builder)), *declined)
            builder.decisions.append(Decision(builder.layers, node.title, alternatives))
        builder.spare_flash = max(builder.spare_flash - flash_spent(chosen, candidates), 0)
        chosen.emit()


def limits_of(builder: Builder) -> Limits:
    return Limits(
        builder.prices, builder.options.kernels, builder.linked_kernels, builder.spare_ram, builder.spare_flash
    )


def _candidates_of(rule: Rule, builder: Builder, node: Node) -> list[Candidate]:
    if rule.lower:
        return [_tried(rule.lower, builder, node)]
    assert rule.offer
    return [_priced(offer, builder) for offer in rule.offer(builder, node)]


def _priced(offer: Offer, builder: Builder) -> Candidate:
    cycles, emit = builder.prices.cycles(offer.work), partial(builder.emit_offer, offer)
    return Candidate((offer.kernel,), offer.variant, cycles, offer.flash_bytes, offer.scratch_bytes, emit)


def _tried(lower: Lowering, builder: Builder, node: Node) -> Candidate:
    """Adds up the steps that the rule emits on a builder that is then thrown away."""
    trial = builder.trial()
    lower(trial, node)
    homes = {access.region.home for step in trial.steps for access in step.accesses}
    scratch = (sum(access.region.size for access in step.accesses if access.is_scratch) for step in trial.steps)
    # An intermediate tensor counts as scratch, as far as it is larger than the node's own tensors.
    own = [tensor for tensor in (*node.inputs, *node.outputs) if tensor.data is None]
    made = homes.difference(trial.place(tensor).home for tensor in own)
    own_bytes = max((tensor.nbytes for tensor in own), default=0)
    return Candidate(
        kernels=tuple(dict.fromkeys(step.kernel for step in (*trial.steps, *trial.reset_steps))),
        variant="",
        cycles=sum(builder.prices.cycles(step.work) for step in trial.steps if step.work),
        flash_bytes=trial.unpacked_bytes + sum(home.size for home in homes if isinstance(home, Constant)),
        scratch_bytes=max([0, *scratch, *(home.size - own_bytes for home in made if isinstance(home, Buffer))]),
        emit=partial(lower, builder, node),
    )


def _with_verdicts(candidates: Sequence[Candidate], chosen: Candidate, limits: Limits) -> list[Alternative]:
    """The fastest first."""
    alternatives = []
    for each, objection in zip(candidates, objections(candidates, limits), strict=True):
        loss = "it is slower" if each.cycles > chosen.cycles else "it is larger, and no more than a little faster"
        verdict = None if each is chosen else objection or loss
        alternatives.append(Alternative(each.name, verdict, round(each.cycles), each.flash_bytes, each.scratch_bytes))
    return sorted(alternatives, key=lambda alternative: alternative.cycles or 0)
