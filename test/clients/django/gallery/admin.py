"""A user's page in the admin, with the photos inline."""
from django.contrib import admin

from .models import Photo, User


class PhotoInline(admin.TabularInline):
    model = Photo
    fields = ["caption"]


admin.site.register(User, inlines=[PhotoInline])
