"""Surfaces, the layer between patches and scenes: floor, brick, foliage, sky."""
