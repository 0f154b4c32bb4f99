"""How good the grades and the reviewer flags are. docs/accuracy.md holds the results."""
