"""Tests of `tare html`, in a real browser."""
