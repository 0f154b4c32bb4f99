"""What every route shares: access, limits, errors, headers, logs and metrics."""
