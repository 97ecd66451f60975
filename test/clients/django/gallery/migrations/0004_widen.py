"""Moves the albums, whose key has 32 bits, to Snowflake IDs."""
from django.db import migrations

from gallery.fields import SnowflakeField


class Migration(migrations.Migration):
    dependencies = [("gallery", "0003_convert")]
    operations = [
        migrations.RunSQL(
            sql=[
                "SELECT snowflake_convert_schema("
                "'public', 5, 'classic', widen => true, tables => '{albums}')",
                "ALTER TABLE albums ALTER id SET DEFAULT next_id()",
            ],
            state_operations=[
                migrations.AlterField("album", "id", SnowflakeField(
                    primary_key=True, serialize=False)),
            ]),
    ]
