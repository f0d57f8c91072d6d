"""The hierarchical binomial-logit model: its specification, definition, sampler and population values."""
