"""Users have had Snowflake IDs from the start.  Photos began with a BigAutoField."""
from django.db import models

NEXT_ID = models.Func(function="next_id", output_field=models.BigIntegerField())


class User(models.Model):
    id = models.BigIntegerField(primary_key=True, db_default=NEXT_ID, editable=False)
    name = models.TextField()

    class Meta:
        db_table = "users"


class Photo(models.Model):
    id = models.BigIntegerField(primary_key=True, db_default=NEXT_ID, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="photos")
    caption = models.TextField()

    class Meta:
        db_table = "photos"
