"""From users' files to the one table of results."""
