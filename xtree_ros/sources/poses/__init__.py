"""Where a robot and its camera are, from the messages of a running robot or of a bag."""
