"""Inserts through SQLAlchemy, and prints each row's ID and body as it was told them."""
from sqlalchemy import BigInteger, Column, Text, create_engine, text
from sqlalchemy.orm import Session, declarative_base

Base = declarative_base()


class Post(Base):
    __tablename__ = "posts"
    id = Column(BigInteger, primary_key=True, server_default=text("next_snowflake_id(5)"))
    body = Column(Text)


engine = create_engine("postgresql+psycopg2:///sqlalchemy")
Base.metadata.create_all(engine)

with Session(engine) as session, session.begin():
    for posts in [Post(body="one")], [Post(body=f"post {n}") for n in range(2000)]:
        session.add_all(posts)
        session.flush()
        for post in posts:
            print(post.id, post.body)
