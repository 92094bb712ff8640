"""Measures tare's overhead and accuracy, and those of other profilers."""
