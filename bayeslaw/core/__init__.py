"""The law, draws, settings and plumbing that every stage shares."""
