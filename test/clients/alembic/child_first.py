"""Makes a photo before its user is saved, and prints their IDs."""
from sqlalchemy.orm import Session

from models import Photo, User, engine

with Session(engine) as session, session.begin():
    photo = Photo(caption="first")
    session.add(photo)
    user = User(name="one", photos=[photo])
    session.add(user)
    session.flush()
    print(user.id, photo.id)
