"""What an export needs to check itself on a board. `record_self_test` makes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SelfTest:
    """The fields are those of kl_self_test.h."""

    payload_checksum: int  # of the image that it was recorded for
    patterns: tuple[bytes, ...]
    probes: tuple[tuple[int, int, int], ...]  # the step before which to read, the offset and the size
    warm_ups: int
    checksum: int
