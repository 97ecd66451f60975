"""What an application's own tests would do in Django's test database."""
from django.test import TransactionTestCase

from .models import User


class MintingTest(TransactionTestCase):
    """Django empties the database after each of these, so the second mints after a flush."""

    def test_create(self):
        self.assertGreater(User.objects.create(name="one").id, 2 ** 53)

    def test_create_in_bulk(self):
        first, second = User.objects.bulk_create([User(name="one"), User(name="two")])
        self.assertLess(2 ** 53, first.id)
        self.assertLess(first.id, second.id)
