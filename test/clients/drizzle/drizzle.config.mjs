export default {
  dialect: 'postgresql',
  schema: './schema.mjs',
  out: './migrations',
  dbCredentials: { url: `postgresql:///${process.env.PGDATABASE}` },
};
