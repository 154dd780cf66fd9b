"""How well the surfaces, the classes and the ground match what is really there."""
