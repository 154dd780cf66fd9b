"""Have I been here, and is this new? Start at `memory.py`."""
