export default {
  dialect: 'postgresql',
  schema: './schema.mjs',
  schemaFilter: ['public'],
  out: './migrations',
  dbCredentials: { url: `postgresql:///${process.env.PGDATABASE}` },
};
