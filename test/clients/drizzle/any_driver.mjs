// Prints how many nested IDs are wrong on the driver that the argument names.
import fs from 'node:fs';
import { sql } from 'drizzle-orm';
import * as schema from './schema.mjs';

const driver = process.argv[2];
const { drizzle } = await import(`drizzle-orm/${driver}`);
const db = drizzle({ connection: driver === 'pglite' ? undefined : {}, schema });
if (driver === 'pglite') await db.$client.exec(fs.readFileSync('setup.sql', 'utf8'));

await db.execute(sql`TRUNCATE users, photos`);
const [{ id: userId }] = await db.insert(schema.users).values({ name: 'one' }).returning();
const rows = Array.from({ length: 2000 }, (_, n) => ({ userId, caption: `${n}` }));
const inserted = await db.insert(schema.photos).values(rows).returning();

const exact = (column, name) => sql`${column}::text`.as(name);
const photos = {
  columns: { id: false, userId: false },
  extras: (photo) => ({ id: exact(photo.id, 'id'), userId: exact(photo.userId, 'user_id') }),
};
const user = await db.query.users.findFirst({ with: { photos } });

const wrong = user.photos.filter((photo) => `${photo.id} ${photo.userId}` !== `${inserted[photo.caption].id} ${userId}`);
console.log(user.photos.length, wrong.length);
await (driver === 'pglite' ? db.$client.close() : db.$client.end());
