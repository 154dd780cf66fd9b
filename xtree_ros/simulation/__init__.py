"""Gazebo, wall following and the true pose; starting and watching processes."""
