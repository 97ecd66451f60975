\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;

SELECT id, snowflake_to_text(id, 'base62'), snowflake_to_text(id, ' Base32 ') = snowflake_to_text(id)
FROM unnest('{0, 9, 10, 35, 36, 61, 62, 9223372036854775807}'::bigint[]) id;
SELECT snowflake_from_text('10', 'base62'), snowflake_from_text(E' 0000000000z\n', 'BASE 62'), snowflake_from_text('Z', 'base62'),
       snowflake_from_text('AzL8n0Y58m7', 'base62'), snowflake_from_text('0000-0000-0001o', 'base32');
SELECT snowflake_to_text(NULL, 'base62') IS NULL, snowflake_to_text(1, NULL) IS NULL, snowflake_from_text(NULL, 'base62') IS NULL;

-- IDs of every size read back, with or without their zeros, and sort as their texts do.
SELECT setseed(0.62);
SELECT count(*), bool_and(length(text) = 11 AND snowflake_from_text(text, 'base62') = id
                          AND snowflake_from_text('0' || ltrim(text, '0'), 'base62') = id) FILTER (WHERE text < '1' COLLATE "C"),
       bool_and(snowflake_from_text(text, 'base62') = id), array_agg(id ORDER BY id) = array_agg(id ORDER BY text COLLATE "C")
FROM (SELECT floor(2 ^ (random() * 63)::numeric)::bigint FROM generate_series(1, 3000)) r (id), snowflake_to_text(id, 'base62') text;

-- Any text is refused, or is the text of its ID.
SELECT count(*) FILTER (WHERE outcome = 'no error') > 500, count(*) FILTER (WHERE outcome LIKE '22P02%') > 500,
       bool_and(CASE WHEN outcome = 'no error' THEN snowflake_to_text(snowflake_from_text(text, 'base62'), 'base62') = lpad(btrim(text), 11, '0')
                     ELSE outcome LIKE '22P02%' END)
FROM (SELECT (SELECT string_agg(substr('009AAAAZazzzzL8n7m -_é', 1 + floor(random() * 22)::int, 1), '') FROM generate_series(1, 1 + g % 12))
      FROM generate_series(1, 3000) g) r (text), failure(format('SELECT snowflake_from_text(%L, ''base62'')', text)) outcome;

SELECT refusal('SELECT snowflake_' || call) FROM unnest(ARRAY[
    'to_text(-1, ''base62'')', 'to_text(1, ''hex'')', 'from_text('''', ''base62'')', 'from_text(''a-b'', ''base62'')',
    'from_text(''AzL8n0Y58m8'', ''base62'')', 'from_text(''0000000000001'', ''base62'')']) call;
