"""Gives a detector's last layer the quantised tensors behind its DEQUANTIZEs.

Converters add those because TFLM's layer takes only floats. The scores are often the model's largest tensor.
"""

from kernlet.ir.graph import Graph
from kernlet.ops.detection.postprocess import POSTPROCESS, is_readable
from kernlet.passes.rewriting import layers_of


def detect_quantized(graph: Graph) -> None:
    producers = graph.producers()
    for node in graph.nodes:
        for position, operand in enumerate(node.inputs if node.op == POSTPROCESS else ()):
            source = producers.get(operand)
            if source and source.op == "DEQUANTIZE" and is_readable(source.input()):
                node.operands[position] = source.input()
                if source.input().data is None:
                    node.layers = layers_of([source, node])
