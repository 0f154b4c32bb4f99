"""The database, which is the truth about every tenant, job and report."""
