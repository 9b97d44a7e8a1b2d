"""Goes through the nodes of an ONNX graph, and of the branches and functions inside it."""

from collections import ChainMap
from collections.abc import Collection, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.frontends.onnx import operators as operators  # registers the translators
from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import CODED_OPERANDS, TAKE_CODINGS, TRANSLATORS, Call, translate
from kernlet.frontends.onnx.coding import dequantize, plain, quantize
from kernlet.frontends.onnx.file import is_4bit, onnx_package, read_array, shown
from kernlet.frontends.onnx.ordering import needed_nodes
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import Refusal, require

OPSETS = range(7, 30)  # of the standard domain; a later one may have changed what an operator means

_DYNAMIC = "kernlet needs fixed scales: use `kernlet quantize` on the float model, or onnxruntime's quantize_static"
_FUSED = "export the model again without onnxruntime's optimisations"
_ADVICE = {
    **dict.fromkeys(("DynamicQuantizeLinear", "ConvInteger", "MatMulInteger"), _DYNAMIC),
    **dict.fromkeys(("com.microsoft.DynamicQuantizeLSTM", "com.microsoft.DynamicQuantizeMatMul"), _DYNAMIC),
    **dict.fromkeys(("com.microsoft.FusedConv", "com.microsoft.FusedGemm", "com.microsoft.FusedMatMul"), _FUSED),
    **dict.fromkeys(("NonZero", "Unique", "Compress", "NonMaxSuppression"), "its shape depends on the data"),
}


class Spoiled(Exception):
    """A node needs a value that a refused node was to compute."""


@dataclass
class Scope:
    """The values that nodes can see. A constant that cannot be read is a Refusal, and what is spoiled is None."""

    values: MutableMapping[str, Value | Refusal | None]
    opsets: Mapping[str, int]
    arguments: Mapping[str, Any] = field(default_factory=dict)  # in the body of a function, the attributes of its call
    depth: int = 0

    def find(self, name: str) -> Value:
        if name not in self.values:
            raise ModelError(f'it uses "{shown(name)}", which no node gives')
        if isinstance(value := self.values[name], Refusal):
            raise Refusal(str(value))
        if value is None:
            raise Spoiled
        return value


def opsets_of(body: Any) -> dict[str, int]:
    return {_domain(entry): entry.version for entry in body.opset_import}


def _domain(entry: Any) -> str:
    return "" if entry.domain == "ai.onnx" else shown(entry.domain)


def operator_name(node: Any) -> str:
    return ".".join(filter(None, (_domain(node), shown(node.op_type))))


class Translation:
    def __init__(self, build: Builder, functions: Sequence[Any]) -> None:
        self._build = build
        self._functions = {(each.domain, each.name, each.overload): each for each in functions}

    def add_initializers(self, graph: Any, scope: Scope, used: Collection[str]) -> None:
        for stored in (each for each in graph.initializer if each.name in used):
            try:
                tensor = self._build.constant(read_array(stored))
                tensor.name, tensor.is_4bit = shown(stored.name), is_4bit(stored)
                scope.values[stored.name] = Value.of(tensor)
            except Refusal as refusal:
                scope.values[stored.name] = refusal
        for sparse in graph.sparse_initializer:
            scope.values[sparse.values.name] = Refusal(f'"{shown(sparse.values.name)}" is a sparse tensor')

    def add_node(self, node: Any, scope: Scope, used: Collection[str]) -> None:
        """Gives its outputs their values in the scope. Raises Refusal or Spoiled."""
        self._build.ledger.spend(nodes=1)
        op, opset = operator_name(node), scope.opsets.get(_domain(node), 0)
        function = self._functions.get((node.domain, node.op_type, node.overload))
        schema = None if function or _domain(node) else _schema(op, opset)
        is_composed = schema is not None and (schema.has_function or schema.has_context_dependent_function)
        if op in _ADVICE or not (op in TRANSLATORS or op == "If" or function or is_composed):
            raise Refusal("; ".join(filter(None, ("kernlet does not have this operator", _ADVICE.get(op)))))
        operands = [scope.find(name) if name else None for name in node.input]
        wanted = [name in used for name in node.output]
        call = Call(op, opset, operands, _attributes(node, schema, scope.arguments), wanted)
        if op == "If":
            results = self._take_branch(call, scope)
        elif op in TRANSLATORS and not function:
            results = self._translate(call)
        else:
            results = self._inline(function or self._definition(node, call, schema), call, scope)
        for position, name in enumerate(node.output):
            if wanted[position]:
                require(position < len(results) and results[position], f"kernlet cannot give its output {position}")
                scope.values[name] = results[position]

    def _translate(self, call: Call) -> list[Value | None]:
        build = self._build
        if call.op in TAKE_CODINGS:
            return translate(build, call)
        positions = CODED_OPERANDS[call.op]
        picked = {at: value for at, value in enumerate(call.operands) if value and at in (positions or [at])}
        codings = {value.coding for value in picked.values() if not value.is_constant}
        coding = codings.pop() if len(codings) == 1 and positions != () else None
        is_padded_with_0 = call.op == "Pad" and not call.optional(2)
        if coding is None or is_padded_with_0 or any(not v.coding and v.dtype != coding.dtype for v in picked.values()):
            return translate(build, replace(call, operands=[each and plain(build, each) for each in call.operands]))
        operands = [
            each and (dequantize(build, each, coding) if at in picked else plain(build, each))
            for at, each in enumerate(call.operands)
        ]
        return [each and quantize(build, each, coding) for each in translate(build, replace(call, operands=operands))]

    def _take_branch(self, call: Call, scope: Scope) -> list[Value | None]:
        graph = call.attribute("then_branch" if call.scalar(0, "condition") else "else_branch", "GRAPH").g
        inner = replace(scope, values=ChainMap({}, scope.values), depth=scope.depth + 1)
        return self._add_body(graph, [output.name for output in graph.output], inner)

    def _inline(self, function: Any, call: Call, scope: Scope) -> list[Value | None]:
        given = {name: value for name, value in zip(function.input, call.operands, strict=False) if value}
        body = type(function)()
        body.CopyFrom(function)
        for node in body.node:  # an operand that the caller left out is left out inside too
            for position, name in enumerate(node.input):
                if name in function.input and name not in given:
                    node.input[position] = ""
        arguments = {attribute.name: attribute for attribute in function.attribute_proto} | dict(call.attributes)
        inner = Scope(dict(given), {**scope.opsets, **opsets_of(function)}, arguments, scope.depth + 1)
        return self._add_body(body, [name if call.wants(at) else "" for at, name in enumerate(function.output)], inner)

    def _add_body(self, body: Any, results: Sequence[str], scope: Scope) -> list[Value | None]:
        require(scope.depth <= limits.SUBGRAPH_DEPTH, f"it is nested past the limit of {limits.SUBGRAPH_DEPTH}")
        self._build.ledger.spend(nodes=len(body.node))
        nodes, used = needed_nodes(body.node, list(filter(None, results)))
        if hasattr(body, "initializer"):
            self.add_initializers(body, scope, used)
        for _, node in nodes:
            try:
                self.add_node(node, scope, used)
            except Refusal as refusal:
                raise Refusal(f"{refusal}, at a {operator_name(node)} inside it") from None
        return [scope.find(name) if name else None for name in results]

    def _definition(self, node: Any, call: Call, schema: Any) -> Any:
        """The standard defines some operators by others."""
        onnx = onnx_package()
        is_fixed = schema.has_function
        versions = schema.function_opset_versions if is_fixed else schema.context_dependent_function_opset_versions
        version = max((each for each in versions if each <= call.opset), default=min(versions))
        if is_fixed:
            return onnx.FunctionProto.FromString(schema.get_function_with_opset_version(version))
        # The package builds this definition in C++, so it is given only a node that suits the schema.
        require(schema.min_input <= len(call.operands) <= schema.max_input, "it has too few or too many operands")
        require(all(map(call.input, range(schema.min_input))) and node.output[0], "it has no first output")
        inputs = [f"x{at}" if name else "" for at, name in enumerate(node.input)]
        bare = onnx.helper.make_node(call.op, inputs, [f"y{at}" if name else "" for at, name in enumerate(node.output)])
        for name, attribute in call.attributes.items():
            bare.attribute.add().CopyFrom(attribute)
            bare.attribute[-1].name = name
        types = [
            onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(each.declared_type), each.shape)
            if each
            else onnx.TypeProto()
            for each in call.operands
        ]
        try:
            stored = schema.get_context_dependent_function_with_opset_version(
                version, bare.SerializeToString(), [each.SerializeToString() for each in types]
            )
        except (
            RuntimeError,
            ValueError,
            IndexError,
            onnx.checker.ValidationError,
            onnx.shape_inference.InferenceError,
        ):
            stored = b""
        require(stored, "the standard does not define it for these operands and attributes")
        return onnx.FunctionProto.FromString(stored)


def _schema(op: str, opset: int) -> Any:
    definitions = onnx_package().defs
    if not op.isidentifier() or not definitions.has(op):
        return None
    latest = definitions.onnx_opset_version()
    require(opset <= latest, f"operator set {opset} is newer than the onnx package, which has {latest}: upgrade that")
    if not definitions.has(op, opset := max(opset, 0)):  # onnxruntime has had a few since before the standard did
        require(op == "LayerNormalization", f"operator set {opset} does not have this operator")
        return definitions.get_schema(op)
    schema = definitions.get_schema(op, opset)
    if opset < OPSETS[0]:  # broadcasting was different then
        is_unchanged = schema.since_version == definitions.get_schema(op, OPSETS[0]).since_version
        require(is_unchanged, f"operator set {opset} is too old: convert the model with onnx.version_converter")
    require(schema.since_version <= OPSETS[-1], f"kernlet knows it only up to operator set {OPSETS[-1]}")
    return schema


def _attributes(node: Any, schema: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The node's own, those that it takes from its function's caller, and the schema's defaults."""
    given = {each.name: each for each in node.attribute if not each.ref_attr_name}
    given |= {each.name: arguments[each.ref_attr_name] for each in node.attribute if each.ref_attr_name in arguments}
    if schema is None:
        return given
    declared = schema.attributes
    for name, attribute in given.items():
        require(name in declared, f"it has the unknown attribute {shown(name)}")
        require(attribute.type == int(declared[name].type), f"the attribute {name} is of the wrong type")
    for name, each in declared.items():
        require(name in given or not each.required, f"it lacks the attribute {name}")
    return {name: each.default_value for name, each in declared.items() if each.default_value.type} | given
