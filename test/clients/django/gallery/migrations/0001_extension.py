"""Installs the extension and the wrapper."""
from django.contrib.postgres.operations import CreateExtension
from django.db import migrations


class Migration(migrations.Migration):
    operations = [
        CreateExtension("snowflake_id"),
        migrations.RunSQL(
            "CREATE FUNCTION next_id() RETURNS bigint LANGUAGE sql"
            " RETURN next_snowflake_id(5, 'classic')",
            reverse_sql="DROP FUNCTION next_id()"),
    ]
