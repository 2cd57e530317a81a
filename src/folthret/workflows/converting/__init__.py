"""A stored net under other settings, formats or scales, or from ONNX."""
