// Makes node-postgres return an integer in JSON as a string if a number would round it.
import pg from 'pg';

function keepDigits(key, value, { source }) {
  return typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
}

for (const type of [pg.types.builtins.JSON, pg.types.builtins.JSONB]) {
  pg.types.setTypeParser(type, (text) => JSON.parse(text, keepDigits));
}
