"""How a worker runs: its broker, leases, logs, shutdown and supervisor."""
