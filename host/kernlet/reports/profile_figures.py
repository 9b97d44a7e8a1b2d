"""A profile's figures, as its table, its page and its JSON give them."""

from kernlet.runners.profiling import LayerCost, Profile


def row_figures(profile: Profile, row: LayerCost, whole: LayerCost) -> dict[str, int | str]:
    """By heading. A text is a number with decimals."""
    figures: dict[str, int | str] = {profile.unit: row.cost}
    if row.modelled:
        figures["cycles"] = row.modelled.total
        if profile.clock.timing and profile.clock.timing.wait_states:
            figures |= {"code waits": row.modelled.code_waits, "data waits": row.modelled.data_waits}
    if (milliseconds := profile.clock.milliseconds(profile.cycles(row))) is not None:
        figures["ms"] = f"{milliseconds:,.3f}"
    weight = profile.weight(row)
    return figures | {
        "share": "" if row is whole else f"{weight / max(profile.weight(whole), 1):.1%}",
        "MACs": row.macs,
        "per MAC": f"{weight / row.macs:.2f}" if row.macs and row is not whole else "",
        "flash": row.flash_bytes,
        "live RAM": row.ram_bytes,
    }


def sound_sentences(profile: Profile) -> list[str]:
    if not (second := profile.second):
        return []
    costs = {profile.unit: second.cost} | ({} if second.cycles is None else {"cycles": second.cycles})
    text = ", ".join(f"{count:,} {unit}" for unit, count in costs.items())
    if (milliseconds := profile.clock.milliseconds(second.cycles)) is not None:
        text += f", {milliseconds:,.1f} ms"
    return [f"The layers are those of a stride on which the model runs. One second of sound takes {text}."]


def as_json(profile: Profile) -> dict[str, object]:
    return {
        "model": profile.image.source.name,
        "board": profile.board,
        "unit": profile.unit,
        "total": profile.total,
        **_times(profile, profile.whole),
        "clock_hz": profile.clock.hz,
        "checked_on_hardware": profile.clock.is_checked_on_hardware,
        "payload_bytes": len(profile.image.payload),
        "arena_bytes": profile.image.arena_bytes,
        "stack_bytes": profile.stack_bytes or None,
        "layers": [_layer(profile, row) for row in profile.rows],
        **_second(profile),
    }


def _second(profile: Profile) -> dict[str, object]:
    if not (second := profile.second):
        return {}
    milliseconds = profile.clock.milliseconds(second.cycles)
    return {"per_second": {"total": second.cost, "cycles": second.cycles, "milliseconds": milliseconds}}


def _layer(profile: Profile, row: LayerCost) -> dict[str, object]:
    return {
        "layers": row.layers,
        "title": row.title,
        "kernels": row.kernels,
        "cost": row.cost,
        **_times(profile, row),
        "macs": row.macs,
        "flash_bytes": row.flash_bytes,
        "ram_bytes": row.ram_bytes,
    }


def _times(profile: Profile, row: LayerCost) -> dict[str, object]:
    return {
        "cycles": profile.cycles(row),
        "code_wait_cycles": row.modelled.code_waits if row.modelled else None,
        "data_wait_cycles": row.modelled.data_waits if row.modelled else None,
        "milliseconds": profile.clock.milliseconds(profile.cycles(row)),
    }
