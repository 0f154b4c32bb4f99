"""Run by Alembic, inside the transaction that `worker.store.schema.migrate` has locked."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
