"""Files with what only a reader ever sees: composites, and compressed constants."""

import flatbuffers
import numpy as np

from kernlet.frontends.tflite import schema
from kernlet.frontends.tflite.compression import DECODE, METADATA_NAME
from support.models import ModelBuilder, edited
from support.subgraphs import subgraph


def _code(enumeration, name):
    return next(code for code, known in schema.enumeration(enumeration).items() if known == name)


def add_composite(model, function, *arguments):
    """Stands as a CALL_ONCE until `with_composites` writes the file. `function` is as for `subgraph`."""
    body = subgraph(function, arguments)
    for parameter, argument in zip(body.inputs, arguments, strict=True):
        parameter.quantization = argument.quantization
    outputs = model.add("CALL_ONCE", arguments, count=len(body.outputs), shape=(), init_subgraph=body)
    for output, result in zip(outputs, body.outputs, strict=True):
        output.dtype, output.shape, output.quantization = result.dtype, result.shape, result.quantization
    return outputs


def with_composites(graph, edit=lambda operator: None):
    def rewrite(stored):
        for operator in (operator for part in stored.subgraphs for operator in part.operators):
            if hasattr(operator.builtinOptions, "initSubgraphIndex"):
                code = stored.operatorCodes[operator.opcodeIndex]
                code.builtinCode = _code("BuiltinOperator", "STABLEHLO_COMPOSITE")
                operator.builtinOptions2Type = _code("BuiltinOptions2", "StableHLOCompositeOptions")
                operator.builtinOptions2 = schema.table("StableHLOCompositeOptions")()
                operator.builtinOptions2.decompositionSubgraphIndex = operator.builtinOptions.initSubgraphIndex
                operator.builtinOptions, operator.builtinOptionsType = None, 0
                edit(operator)

    return edited(graph, rewrite)


def packed_indices(indices, bits):
    return np.packbits(np.unpackbits(np.array(indices, np.uint8).reshape(-1, 1), axis=1)[:, -bits:])


def decoding_model(indices, tables, bits, axis=15, header=(0, 1, 0, 0, 1), **quantized):
    """Its output is a compressed constant, times an input. `tables` is an array with a row for each table."""
    model, start = ModelBuilder(), bytes([*header, axis << 4 | bits, tables.shape[1]]).ljust(16, b"\0")
    operands = [packed_indices(indices, bits), np.frombuffer(start + tables.tobytes(), np.uint8)]
    values = model.add(DECODE, operands, dtype=tables.dtype, shape=np.shape(indices), **quantized)
    values.name = "weights"
    model.add("PACK", [values, model.input(values.shape, values.dtype, **quantized)], shape=(), values_count=2)
    return model.finish()


def with_listed_compression(graph, name, indices, tables, bits, version=1):
    """The file in which the metadata says that the constant of that name is compressed."""

    def compress(stored):
        index, tensor = next(pair for pair in enumerate(stored.subgraphs[0].tensors) if pair[1].name == name.encode())
        stored.buffers[tensor.buffer].data = packed_indices(indices, bits)
        for data in (tables.tobytes(), _metadata(index, len(stored.buffers), bits, version)):
            stored.buffers.append(schema.table("Buffer")())
            stored.buffers[-1].data = np.frombuffer(data, np.uint8)
        stored.metadata = [entry := schema.table("Metadata")()]
        entry.name, entry.buffer = METADATA_NAME, len(stored.buffers) - 1

    return edited(graph, compress)


def _metadata(tensor, value_buffer, bits, version):
    builder = flatbuffers.Builder()

    def list_of(entry):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(entry)
        return builder.EndVector()

    builder.StartObject(3)
    builder.PrependInt32Slot(0, tensor, 0)
    builder.PrependUint32Slot(1, value_buffer, 0)
    builder.PrependUint8Slot(2, bits, 0)
    tensors = list_of(builder.EndObject())
    builder.StartObject(1)
    builder.PrependUOffsetTRelativeSlot(0, tensors, 0)
    subgraphs = list_of(builder.EndObject())
    builder.StartObject(2)
    builder.PrependUint32Slot(0, version, 1)
    builder.PrependUOffsetTRelativeSlot(1, subgraphs, 0)
    builder.Finish(builder.EndObject())
    return bytes(builder.Output())
