"""The rating model's share of the report."""
