"""Reading, checking, selecting and simulating results."""
