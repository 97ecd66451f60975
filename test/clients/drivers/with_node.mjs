// Inserts through node-postgres, and prints each row's ID and body as it was told them.
import assert from 'node:assert/strict';
import pg from 'pg';

const client = new pg.Client();
await client.connect();

await client.query('CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), body text)');
const one = await client.query('INSERT INTO posts (body) VALUES ($1) RETURNING id, body', ['one']);
const bodies = Array.from({ length: 2000 }, (_, n) => `post ${n}`);
const many = await client.query('INSERT INTO posts (body) SELECT unnest($1::text[]) RETURNING id, body', [bodies]);
for (const row of [...one.rows, ...many.rows]) console.log(row.id, row.body);

const distinct = ({ rows }) => new Set(rows[0].json_agg).size;
const rounded = await client.query('SELECT json_agg(id) FROM posts');
const exact = await client.query('SELECT json_agg(id::text) FROM posts');

assert(distinct(rounded) < 2001);
assert(distinct(exact) === 2001);
assert(distinct(await client.query("SELECT json_agg(id) FROM next_snowflake_ids(5, 2001, 'js') id")) === 2001);

await import('./exact_json.mjs');
assert(distinct(await client.query('SELECT json_agg(id) FROM posts')) === 2001);

// The parser changes only the integers that a number would round.
for (const type of ['json', 'jsonb']) {
  const json = '[42, 0.5, 9007199254740991, 9007199254740992, -9007199254740993, "9007199254740993", {"a": [null]}]';
  const { rows: [{ parsed }] } = await client.query(`SELECT $1::${type} AS parsed`, [json]);
  assert.deepEqual(parsed,
    [42, 0.5, 9007199254740991, '9007199254740992', '-9007199254740993', '9007199254740993', { a: [null] }]);
}

await client.end();
