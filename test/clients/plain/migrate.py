"""Runs the file that is named as an argument, as an Alembic migration would."""
import sys
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import create_engine

file = sys.argv[1]
with create_engine("postgresql+psycopg://").begin() as connection:
    op = Operations(MigrationContext.configure(connection))
    op.execute(Path(file).read_text())
