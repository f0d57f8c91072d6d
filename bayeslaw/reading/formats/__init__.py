"""One reader per file format. Each returns `Raw` tables and leaves the checking to later stages."""
