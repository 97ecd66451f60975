"""Prints the photos as SQLAlchemy inserted them, and as it reads them through their user."""
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from models import Photo, User, engine

with Session(engine) as session, session.begin():
    user = User(name="one", photos=[Photo(caption=f"photo {n}") for n in range(2000)])
    session.add(user)
    session.flush()
    for photo in user.photos:
        print(user.id, photo.id, photo.caption)

with Session(engine) as session:
    user = session.scalars(select(User).options(joinedload(User.photos))).unique().one()
    for photo in user.photos:
        print(user.id, photo.id, photo.caption)
