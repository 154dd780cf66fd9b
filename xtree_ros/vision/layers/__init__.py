"""Frames to concepts. A layer is a coder in front of a learner."""
