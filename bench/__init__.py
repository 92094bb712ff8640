"""Measures how much profilers slow real programs down."""
