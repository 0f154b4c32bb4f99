"""The workspace in a real browser: the pictures for the docs, and how fast its screens open."""
