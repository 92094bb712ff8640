"""Measures what tare costs and how true it is, beside other profilers."""
