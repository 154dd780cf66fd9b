"""RViz markers: the chart of concepts, and the trail and the map on the floor."""
