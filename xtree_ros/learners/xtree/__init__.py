"""Rohrer's X-tree. Start at `tree.py`."""
