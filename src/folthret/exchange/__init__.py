"""Nets to and from ONNX. Only `reader`, `operators` and `writer` need the onnx extra."""
