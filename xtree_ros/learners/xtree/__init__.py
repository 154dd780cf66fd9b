"""Rohrer's X-tree. `tree.py` is the public class, and `growth.py` is how it learns."""
