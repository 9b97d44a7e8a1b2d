"""Reads ONNX models. The onnx package is an extra, so only `file.py` imports it, and only when it is needed."""
