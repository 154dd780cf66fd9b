"""Recordings to tables and reports, without ROS."""
