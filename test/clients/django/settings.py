"""A project with one application.  The server is named by the environment."""
import os

INSTALLED_APPS = ["gallery"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": os.environ["PGDATABASE"],
        "TEST": {},
    },
}
