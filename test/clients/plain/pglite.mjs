// Installs the edition in PGlite, uses it, and uninstalls it.
import fs from 'node:fs';
import { PGlite } from '@electric-sql/pglite';

const [install, uninstall] = process.argv.slice(2).map((file) => fs.readFileSync(file, 'utf8'));
const db = new PGlite();
await db.exec(install);
await db.exec(`
  CREATE TABLE posts (id serial PRIMARY KEY);
  SELECT snowflake_convert_schema('public', 5, 'epoch=2015-01-01 00:00:00+02:00', widen => true);
  INSERT INTO posts SELECT FROM generate_series(1, 3000);`);
const used = await db.query('SELECT (SELECT count(DISTINCT id) FROM posts) AS ids, shard FROM snowflake_columns()');
await db.exec('DROP TABLE posts');
await db.exec(uninstall);
const left = await db.query("SELECT count(*) FROM pg_proc WHERE proname LIKE '%snowflake%'");
console.log(used.rows[0].ids, used.rows[0].shard, left.rows[0].count);
await db.close();
