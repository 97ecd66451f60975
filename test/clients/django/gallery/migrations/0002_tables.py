"""Creates one table with Snowflake IDs, and two without."""
from django.db import migrations, models

from gallery.fields import SnowflakeField


class Migration(migrations.Migration):
    dependencies = [("gallery", "0001_extension")]
    operations = [
        migrations.CreateModel("User", options={"db_table": "users"}, fields=[
            ("id", SnowflakeField(primary_key=True, serialize=False)),
            ("name", models.TextField()),
        ]),
        migrations.CreateModel("Album", options={"db_table": "albums"}, fields=[
            ("id", models.AutoField(primary_key=True, serialize=False)),
        ]),
        migrations.CreateModel("Photo", options={"db_table": "photos"}, fields=[
            ("id", models.BigAutoField(primary_key=True, serialize=False)),
            ("user", models.ForeignKey(
                "gallery.User", models.CASCADE, related_name="photos", null=True)),
            ("album", models.ForeignKey("gallery.Album", models.CASCADE, null=True)),
            ("caption", models.TextField()),
        ]),
    ]
