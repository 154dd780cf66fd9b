"""Changes, and the events that patrols give."""
