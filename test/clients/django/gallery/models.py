"""Users have had Snowflake IDs from the start.  The other two models were converted."""
from django.db import models

from .fields import SnowflakeField


class User(models.Model):
    id = SnowflakeField(primary_key=True)
    name = models.TextField()

    class Meta:
        db_table = "users"


class Album(models.Model):
    id = SnowflakeField(primary_key=True)

    class Meta:
        db_table = "albums"


class Photo(models.Model):
    id = SnowflakeField(primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="photos", null=True)
    album = models.ForeignKey(Album, models.CASCADE, null=True)
    caption = models.TextField()

    class Meta:
        db_table = "photos"
