"""Prints the photos as Django inserted them, and as it reads them through their user."""
import django
from django.apps import apps

django.setup()
User, Photo = (apps.get_model("gallery", name) for name in ("User", "Photo"))

user = User.objects.create(name="one")
inserted = Photo.objects.bulk_create(Photo(user=user, caption=f"photo {n}") for n in range(2000))
nested = User.objects.prefetch_related("photos").get().photos.all()

for photo in [*inserted, *nested]:
    print(photo.user.id, photo.id, photo.caption)
