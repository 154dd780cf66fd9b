"""What the cells of a frame are: the classes that a user teaches, and the ground."""
