"""One reader per file format. Each returns tables of text and leaves the checking to later stages."""
