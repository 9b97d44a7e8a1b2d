"""How a payload describes a tensor, to the application and to a plugin."""

from kernlet.ir.graph import TensorInfo
from kernlet.native import TYPE_IDS, pack


def pack_tensor(info: TensorInfo, offset: int = 0) -> bytes:
    fields = {
        "offset": offset,
        "bytes": info.nbytes,
        "type": TYPE_IDS[info.dtype],
        "rank": len(info.shape),
        "shape": list(info.shape),
        "scale": info.scale or 0.0,
        "zero_point": info.zero_point,
    }
    return pack("kl_tensor", fields)
