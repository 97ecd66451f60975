#!/usr/bin/env bash
# A table like the README's, on a throwaway cluster.  Run it with "make demo".
set -euo pipefail

export PGDATA=$TMPDIR/demo PGHOST=$TMPDIR PGDATABASE=postgres

start() {
	pg_ctl --silent --log "$TMPDIR/demo.log" --options "-c listen_addresses= -k '$PGHOST'" start
}

show() {
	psql --no-psqlrc --echo-queries --set ON_ERROR_STOP=1 "$@"
}

initdb --no-sync --auth=trust >/dev/null
start
trap 'pg_ctl --silent --mode immediate stop' EXIT

show <<'SQL'
CREATE EXTENSION snowflake_id;
CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), body text);
INSERT INTO posts (body) SELECT 'hello' FROM generate_series(1, 1000000);
SELECT * FROM posts, snowflake_decode(id) LIMIT 3;
SELECT extversion AS version, mark FROM pg_extension, snowflake_status() WHERE extname = 'snowflake_id';
SQL
mark=$(psql -XAtc 'SELECT mark FROM snowflake_status()')

printf '== Restarting the server\n\n'
pg_ctl --silent --mode fast stop
start

show --set mark="$mark" <<'SQL'
INSERT INTO posts (body) VALUES ('after the restart')
RETURNING id, snowflake_timestamp(id), snowflake_timestamp(id) >= :'mark' AS above_the_mark;
SQL
