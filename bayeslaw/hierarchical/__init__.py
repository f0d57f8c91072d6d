"""The hierarchical binomial-logit model: its specification, definition, sampler and population values."""

from bayeslaw.core.compilers import settle_pytensor

settle_pytensor()
