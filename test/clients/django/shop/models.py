"""A model for each key that an application may have had before SnowflakeField."""
from django.db import models

from gallery import fields


class Defaulted(models.Model):
    id = models.BigIntegerField(primary_key=True, db_default=fields.NEXT_ID, editable=False)


class Identity(models.Model):
    id = models.BigAutoField(primary_key=True)


class Serial(models.Model):
    id = models.BigAutoField(primary_key=True)


class Narrow(models.Model):
    id = models.AutoField(primary_key=True)


class Child(models.Model):
    defaulted = models.ForeignKey(Defaulted, models.CASCADE)
    identity = models.ForeignKey(Identity, models.CASCADE)
    serial = models.ForeignKey(Serial, models.CASCADE)
    narrow = models.ForeignKey(Narrow, models.CASCADE)
