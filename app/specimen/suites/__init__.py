"""Benchmarks: a suite's images are made once and kept, and detectors are scored and judged on them."""
