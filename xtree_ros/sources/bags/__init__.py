"""Bags of ROS 1 and ROS 2. Importing these modules needs the packages rosbags and mcap."""
