"""The key behaves as Django's own automatic keys do."""
from tempfile import NamedTemporaryFile

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import TestCase

from gallery.models import Album, Photo, User


class KeyTest(TestCase):
    def assert_child_follows(self, user_model, photo_model):
        user = user_model()
        photo = photo_model(user=user)
        user.save()
        photo.save()
        self.assertGreater(user.id, 2 ** 53)
        self.assertEqual(Photo.objects.get().user_id, user.id)

    def test_child_before_parent(self):
        self.assert_child_follows(User, Photo)

    def test_child_before_parent_in_a_migration(self):
        apps = MigrationLoader(connection).project_state().apps
        self.assert_child_follows(apps.get_model("gallery.User"), apps.get_model("gallery.Photo"))

    def test_children_before_parents_in_bulk(self):
        users = [User(), User()]
        photos = [Photo(user=user) for user in users]
        User.objects.bulk_create(users)
        Photo.objects.bulk_create(photos)
        self.assertCountEqual(
            Photo.objects.values_list("id", "user_id"),
            [(photo.id, user.id) for photo, user in zip(photos, users)])

    def test_unsaved_parent_is_refused(self):
        with self.assertRaisesRegex(ValueError, "unsaved related object"):
            Photo(user=User()).save()

    def test_known_key_updates(self):
        User(id=User.objects.create(name="old").id, name="new").save()
        self.assertEqual(User.objects.get().name, "new")

    def test_cleared_key_copies(self):
        user = User.objects.create()
        first, user.id = user.id, None
        user.save()
        self.assertGreater(user.id, first)

    def test_widened_key_is_found(self):
        album = Album.objects.create()
        self.assertGreater(album.id, 2 ** 53)
        self.assertEqual(Album.objects.filter(pk=album.pk).count(), 1)

    def test_djangos_own_key_is_left_alone(self):
        users = get_user_model().objects
        self.assertEqual(users.filter(pk=users.create().pk).count(), 1)

    def test_inlines(self):
        self.client.force_login(get_user_model().objects.create_superuser("admin"))
        form = {"name": "one", "photos-TOTAL_FORMS": 1, "photos-INITIAL_FORMS": 0,
                "photos-0-caption": "first"}
        self.assertEqual(self.client.post("/admin/gallery/user/add/", form).status_code, 302)
        photo = User.objects.get().photos.get()

        page = f"/admin/gallery/user/{photo.user_id}/change/"
        self.assertContains(self.client.get(page), f'name="photos-0-id" value="{photo.id}"')
        self.client.post(page, form | {
            "photos-TOTAL_FORMS": 2, "photos-INITIAL_FORMS": 1, "photos-0-id": photo.id,
            "photos-0-caption": "changed", "photos-1-caption": "second"})
        self.assertEqual(
            list(Photo.objects.order_by("id").values_list("user_id", "caption")),
            [(photo.user_id, "changed"), (photo.user_id, "second")])

    def test_loaddata(self):
        photo = Photo.objects.create(user=User.objects.create(), album=Album.objects.create())
        rows = list(Photo.objects.values())
        with NamedTemporaryFile(suffix=".json") as fixture:
            call_command("dumpdata", "gallery", output=fixture.name, verbosity=0)
            User.objects.all().delete()
            call_command("loaddata", fixture.name, verbosity=0)
        self.assertEqual(list(Photo.objects.values()), rows)
        self.assertGreater(Photo.objects.create().id, photo.id)
