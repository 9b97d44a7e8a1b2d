"""What to tell the user about a custom operator."""

NEEDS_PLUGIN = "kernlet does not have this custom operator: define it in a file for --plugin"

_NPU_OPERATORS = ("ethos-u", "edgetpu-custom-op")


def custom_operator_advice(code: str) -> str:
    if code in _NPU_OPERATORS:
        return "the model is compiled for an NPU: give the one from before that compiler"
    if code.startswith("FlexTensorList"):
        return (
            "TensorFlow's lists need a fixed size: export the model again with a fixed batch size and sequence length, "
            "without SELECT_TF_OPS and without _experimental_lower_tensor_list_ops = False"
        )
    return NEEDS_PLUGIN
