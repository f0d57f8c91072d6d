"""How often the intervals hold the truth, and whether the sampler is right."""
