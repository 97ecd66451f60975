// Runs the file that is named as an argument, as a Knex migration would.
import fs from 'node:fs';
import createKnex from 'knex';

const file = process.argv[2];
const knex = createKnex({ client: 'pg', connection: {} });
await knex.transaction((knex) => knex.raw(fs.readFileSync(file, 'utf8')));
await knex.destroy();
