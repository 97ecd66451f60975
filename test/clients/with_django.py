"""Inserts through Django, and prints each row's ID and body as it was told them."""
import django
from django.conf import settings
from django.db import connection, migrations, models
from django.db.migrations.state import ProjectState

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField")
django.setup()


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Post", options={"db_table": "posts"}, fields=[
            ("id", models.BigAutoField(primary_key=True)),
            ("body", models.TextField()),
        ]),
        migrations.RunSQL("SELECT snowflake_convert_column('posts', 'id', 5)"),
    ]


with connection.schema_editor() as editor:
    state = Migration("0001_initial", "blog").apply(ProjectState(), editor)
Post = state.apps.get_model("blog", "Post")

one = Post.objects.create(body="one")
many = Post.objects.bulk_create(Post(body=f"post {n}") for n in range(2000))
for post in [one, *many]:
    print(post.id, post.body)
