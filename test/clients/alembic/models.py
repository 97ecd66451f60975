"""The tables, and an engine for the server that the environment names."""
from sqlalchemy import BigInteger, ForeignKey, create_engine, func
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

engine = create_engine("postgresql+psycopg://")


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(
        BigInteger, primary_key=True, server_default=func.next_id(monotonic=True))


class User(Base):
    __tablename__ = "users"
    name: Mapped[str]
    photos: Mapped[list["Photo"]] = relationship(order_by="Photo.id")


class Photo(Base):
    __tablename__ = "photos"
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    caption: Mapped[str]
