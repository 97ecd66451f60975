"""Alembic's environment, with the comparisons turned on that can trip over the extension."""
from alembic import context

from models import Base, engine


def include_name(name, type_, parent_names):
    return (type_, name) != ("schema", "snowflake_catalog")


with engine.connect() as connection:
    context.configure(connection, target_metadata=Base.metadata, compare_server_default=True,
                      include_schemas=True, include_name=include_name)
    with context.begin_transaction():
        context.run_migrations()
