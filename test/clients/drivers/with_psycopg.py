"""Inserts through psycopg, and prints each row's ID and body as it was told them."""
import psycopg

with psycopg.connect(autocommit=True, prepare_threshold=None) as connection:
    connection.execute(
        "CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), body text)")
    rows = connection.execute(
        "INSERT INTO posts (body) VALUES (%s) RETURNING id, body", ["one"]).fetchall()

    # To know the IDs of a COPY, take them first.
    ids = [i for (i,) in connection.execute("SELECT next_snowflake_ids(%s, %s)", [5, 2000])]
    with connection.cursor().copy("COPY posts FROM STDIN") as copy:
        for i in ids:
            copy.write_row((i, "many"))

    for row in rows + [(i, "many") for i in ids]:
        print(*row)
