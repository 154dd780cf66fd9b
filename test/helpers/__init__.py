"""What the tests share: made-up scenes and recordings, and rigs around the real programs."""
