import { DataSource, EntitySchema } from 'typeorm';

const id = { type: 'bigint', primary: true, default: () => 'next_id()' };

const User = new EntitySchema({
  name: 'users',
  columns: { id, name: { type: 'text' } },
  relations: { photos: { type: 'one-to-many', target: 'photos', inverseSide: 'user' } },
});

const Photo = new EntitySchema({
  name: 'photos',
  columns: { id, caption: { type: 'text' } },
  relations: { user: { type: 'many-to-one', target: 'users', joinColumn: { name: 'user_id' } } },
});

export default new DataSource({ type: 'postgres', entities: [User, Photo], migrations: ['migrations/*.js'] });
