// Prints the photos as Kysely inserted them, and as it reads them through their user.
import { jsonArrayFrom } from 'kysely/helpers/postgres';
import { db } from './database.mjs';

const { id } = await db.insertInto('users').values({ name: 'one' }).returning('id').executeTakeFirst();
const rows = Array.from({ length: 2000 }, (_, n) => ({ user_id: id, caption: `photo ${n}` }));
const inserted = await db.insertInto('photos').values(rows).returningAll().execute();

const user = await db.selectFrom('users').select((eb) => [
  'id',
  jsonArrayFrom(eb.selectFrom('photos')
    .select((photo) => [photo.cast('photos.id', 'text').as('id'), 'caption'])
    .whereRef('user_id', '=', 'users.id')
    .orderBy('photos.id')).as('photos'),
]).executeTakeFirst();

for (const photo of inserted) console.log(`${photo.user_id} ${photo.id} ${photo.caption}`);
for (const photo of user.photos) console.log(`${user.id} ${photo.id} ${photo.caption}`);
await db.destroy();
