"""The paper's estimator: cells, weighted least squares and its two bootstraps."""
