"""Changes to an ONNX model that leave it parsable, and so reach the reader's own checks."""

import numpy as np
import onnx
from onnx import numpy_helper

from kernlet.frontends.onnx.call import TRANSLATORS

INTEGERS = (0, 0, 1, 1, 2, 3, 4, 5, 8, -1, -1, -2, -3, 100, 65535, 1 << 24, 1 << 31, (1 << 63) - 1, -(1 << 63))
FLOATS = (0.0, -1.0, 0.5, 2.0, 1e-40, 1e-10, 1e30, float("inf"), float("nan"))
OPERATORS = sorted(name for name in TRANSLATORS if "." not in name)


def _resize(numbers, random):
    if numbers and random.random() < 0.8:
        numbers[random.randrange(len(numbers))] = random.choice(INTEGERS)
    elif numbers and random.random() < 0.5:
        numbers.pop()
    else:
        numbers.append(random.choice(INTEGERS))


def _change_attribute(model, node, random):
    declared = sorted(onnx.defs.get_schema(node.op_type).attributes.items()) if onnx.defs.has(node.op_type) else []
    if declared and random.random() < 0.4:
        name, each = random.choice(declared)
        node.attribute.add(name=name, type=int(each.type))
    if node.attribute:
        attribute = random.choice(node.attribute[-2:] if random.random() < 0.5 else node.attribute)
        attribute.i, attribute.f = random.choice(INTEGERS), random.choice(FLOATS)
        attribute.s = random.choice((attribute.s, attribute.s, b"SAME_LOWER", b"reverse", b"cubic", b"wrap", b"\xff"))
        _resize(attribute.ints, random)


def _change_constant(model, node, random):
    used = [each for each in model.graph.initializer if each.name in node.input]
    for stored in random.sample(used, min(len(used), 1)):
        data = numpy_helper.to_array(stored).copy()
        if (kind := random.random()) < 0.6 and data.size:
            data.flat[random.randrange(data.size)] = np.array(
                random.choice(FLOATS if data.dtype.kind == "f" else INTEGERS)
            ).astype(data.dtype)
        elif kind < 0.8:
            data = np.resize(data, [random.randrange(4) for _ in range(random.randrange(5))])
        else:
            data = data.astype(random.choice(("bool", "int8", "uint8", "int32", "int64", "float16", "float32")))
        stored.CopyFrom(numpy_helper.from_array(data, stored.name))


def _change_operand(model, node, random):
    names = ["", *(each.name for each in (*model.graph.input, *model.graph.initializer))]
    names += [name for other in model.graph.node[: list(model.graph.node).index(node)] for name in other.output]
    if node.input and random.random() < 0.8:
        node.input[random.randrange(len(node.input))] = random.choice(names)
    else:
        node.input.append(random.choice(names))


def _change_operator(model, node, random):
    node.op_type = random.choice(OPERATORS)
    node.ClearField("attribute")
    _change_attribute(model, node, random)


def _change_interface(model, node, random):
    if (kind := random.random()) < 0.3:
        model.opset_import[0].version = random.randrange(31)
    elif model.graph.input and kind < 0.5:
        random.choice(model.graph.input).type.tensor_type.elem_type = random.randrange(14)
    elif model.graph.input:
        shape = random.choice(model.graph.input).type.tensor_type.shape
        sizes = [axis.dim_value for axis in shape.dim]
        _resize(sizes, random)
        shape.ClearField("dim")
        for size in sizes:
            shape.dim.add(dim_value=size)


def mutate_model(data, random):
    model = onnx.load_from_string(data)
    for _ in range(random.choice((1, 1, 2, 3))):
        node = random.choice(model.graph.node)
        changes = (_change_attribute, _change_constant) * 2 + (_change_operand, _change_operator, _change_interface)
        with np.errstate(all="ignore"):
            random.choice(changes)(model, node, random)
    if random.random() < 0.5:  # what follows would mostly refuse the changed shape
        model.graph.output[0].name = node.output[0]
    return model.SerializeToString()
