"""Runs the test suite on every target, CPU and toolchain. See docs/testing.md."""
