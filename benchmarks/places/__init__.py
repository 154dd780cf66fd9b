"""How well places are recognised, and at what cost."""
