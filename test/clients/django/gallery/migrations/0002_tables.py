"""Creates one table with Snowflake IDs, and one without."""
from django.db import migrations, models

NEXT_ID = models.Func(function="next_id", output_field=models.BigIntegerField())


class Migration(migrations.Migration):
    dependencies = [("gallery", "0001_extension")]
    operations = [
        migrations.CreateModel("User", options={"db_table": "users"}, fields=[
            ("id", models.BigIntegerField(primary_key=True, db_default=NEXT_ID, editable=False,
                                          serialize=False)),
            ("name", models.TextField()),
        ]),
        migrations.CreateModel("Photo", options={"db_table": "photos"}, fields=[
            ("id", models.BigAutoField(primary_key=True, serialize=False)),
            ("user", models.ForeignKey("gallery.User", models.CASCADE, related_name="photos")),
            ("caption", models.TextField()),
        ]),
    ]
