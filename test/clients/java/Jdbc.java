import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Prints the photos as JDBC inserted them, and as it reads them through their user. */
public final class Jdbc {
    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            connection.setAutoCommit(false);
            long userId = insertUser(connection);
            insertPhotos(connection, userId);
            connection.commit();
            readPhotos(connection, userId);
        }
    }

    private static long insertUser(Connection connection) throws SQLException {
        String sql = "INSERT INTO users VALUES (next_snowflake_id(?, ?::snowflake_layout), 'one') RETURNING id";
        try (PreparedStatement insert = connection.prepareStatement(sql)) {
            insert.setInt(1, 5);
            insert.setString(2, "classic");
            ResultSet row = insert.executeQuery();
            row.next();
            return row.getLong("id");
        }
    }

    private static void insertPhotos(Connection connection, long userId) throws SQLException {
        String sql = "INSERT INTO photos (user_id, caption) VALUES (?, ?)";
        try (PreparedStatement insert = connection.prepareStatement(sql, new String[] {"id"})) {
            for (int n = 0; n < 2000; n++) {
                insert.setLong(1, userId);
                insert.setString(2, "photo " + n);
                insert.addBatch();
            }
            insert.executeBatch();
            ResultSet keys = insert.getGeneratedKeys();
            for (int n = 0; keys.next(); n++) {
                System.out.println(userId + " " + keys.getLong("id") + " photo " + n);
            }
        }
    }

    private static void readPhotos(Connection connection, long userId) throws SQLException {
        String sql = "SELECT u.id, p.id, caption FROM users u JOIN photos p ON user_id = u.id"
            + " WHERE u.id = ? ORDER BY p.id";
        try (PreparedStatement select = connection.prepareStatement(sql)) {
            select.setLong(1, userId);
            ResultSet rows = select.executeQuery();
            while (rows.next()) {
                System.out.println(rows.getLong(1) + " " + rows.getLong(2) + " " + rows.getString(3));
            }
        }
    }
}
