"""What the sample programs of every format know about the model."""

from kernlet.image.c_text import comment
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.ir.graph import TensorInfo

_VALUES_SHOWN = 16


def sample_values(image: Image, options: ExportOptions) -> dict[str, object]:
    name, output = options.name, image.outputs[0]
    to_real = f"{name}_OUTPUT0_SCALE * ((float)output[at] - {name}_OUTPUT0_ZERO_POINT)"
    return {
        "name": name,
        "source": comment(image.source.name),
        "cpu": image.options.cpu,
        "fill_inputs": "\n".join(_fill_input(name, index, info) for index, info in enumerate(image.inputs)),
        "output_type": _element(f"{name}_OUTPUT0", output)[0],
        "shown": min(output.nbytes // output.dtype.itemsize, _VALUES_SHOWN),
        "real_value": to_real if output.scale else "(float)output[at]",
    }


def _element(tensor: str, info: TensorInfo) -> tuple[str, str]:
    """The C for a tensor's type of number, and for how many it has. A complex value is two floats."""
    if info.dtype.kind == "c":
        return "float", f"2 * {tensor}_ELEMENTS"
    return f"{tensor}_CTYPE", f"{tensor}_ELEMENTS"


def _fill_input(name: str, index: int, info: TensorInfo) -> str:
    tensor = f"{name}_INPUT{index}"
    number, count = _element(tensor, info)
    return (
        f"    {number} *input{index} = ({number} *){name}_input({index});\n"
        f"    for (int at = 0; at < {count}; at++) input{index}[at] = {tensor}_ZERO_POINT;"
    )
