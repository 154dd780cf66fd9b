"""What the views and markers are drawn with."""
