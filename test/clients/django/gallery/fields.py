"""The manual's key."""
from django.db import models

NEXT_ID = models.Func(function="next_id", output_field=models.BigIntegerField())


class SnowflakeField(models.BigAutoField):
    """An automatic key that next_id() fills in."""

    # Migrations see a plain bigint with a default, so they keep the default and add no identity.
    def get_internal_type(self):
        return "BigIntegerField"

    def deconstruct(self):
        name, path, args, kwargs = super().deconstruct()
        return name, path, args, {**kwargs, "db_default": NEXT_ID}

    # An unsaved object's key is None, in a data migration too.
    def get_default(self):
        return None

    # A table that is made without migrations gets the same default.
    def db_type_suffix(self, connection):
        return None if self.has_db_default() else "DEFAULT next_id()"
