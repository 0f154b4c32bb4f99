"""Alembic migrations, which every process applies as it starts."""
