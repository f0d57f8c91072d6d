"""One configuration's fit, running many of them, and what a study holds."""
