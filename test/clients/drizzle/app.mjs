// Prints the photos as Drizzle inserted them, and as it reads them through their user.
import { drizzle } from 'drizzle-orm/node-postgres';
import '../drivers/exact_json.mjs';
import * as schema from './schema.mjs';

const db = drizzle({ connection: {}, schema });
const [{ id: userId }] = await db.insert(schema.users).values({ name: 'one' }).returning();
const rows = Array.from({ length: 2000 }, (_, n) => ({ userId, caption: `photo ${n}` }));
const inserted = await db.insert(schema.photos).values(rows).returning();

const user = await db.query.users.findFirst({ with: { photos: true } });

for (const photo of [...inserted, ...user.photos]) console.log(`${photo.userId} ${photo.id} ${photo.caption}`);
await db.$client.end();
