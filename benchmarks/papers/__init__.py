"""Reproduces the X-tree and SCENT papers."""
