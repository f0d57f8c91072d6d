"""Which rows and terms a table supports, and the audit of it."""
