"""Simulated answers: processes, and the designs that they are laid over."""
