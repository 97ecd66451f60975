// Runs the pending migrations, and prints their names.
import { sql } from 'kysely';
import { Migrator } from 'kysely/migration';
import { db } from './database.mjs';

const createTable = (schema, name) => schema.createTable(name)
  .addColumn('id', 'bigint', (column) => column.primaryKey().defaultTo(sql`next_id()`));

async function up({ schema }) {
  await createTable(schema, 'users').addColumn('name', 'text').execute();
  await createTable(schema, 'photos')
    .addColumn('user_id', 'bigint', (column) => column.references('users.id'))
    .addColumn('caption', 'text')
    .execute();
}

const provider = { getMigrations: async () => ({ tables: { up } }) };
const { error, results } = await new Migrator({ db, provider }).migrateToLatest();
if (error) throw error;
for (const { migrationName } of results) console.log(migrationName);
await db.destroy();
