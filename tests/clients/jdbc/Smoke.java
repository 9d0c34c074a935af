// Arrow's Flight SQL JDBC driver. Usage: Smoke grpc://HOST:PORT
import java.sql.*;
import java.util.*;

public class Smoke {
    static void expect(Object expected, Object actual) {
        if (!expected.equals(actual))
            throw new AssertionError("expected " + expected + ", but got " + actual);
    }

    static String column(ResultSet rows, String name) throws SQLException {
        List<String> values = new ArrayList<>();
        try (rows) {
            while (rows.next())
                values.add(rows.getString(name));
        }
        return values.toString();
    }

    public static void main(String[] arguments) throws Exception {
        String url = arguments[0].replace("grpc:", "jdbc:arrow-flight-sql:") + "?useEncryption=false";
        try (Connection connection = DriverManager.getConnection(url, "ada", "any")) {
            Statement statement = connection.createStatement();
            statement.executeUpdate("CREATE TABLE sales (id INT, item STRING) USING parquet");
            expect(1, statement.executeUpdate("INSERT INTO sales VALUES (1, 'tea')"));
            PreparedStatement insert = connection.prepareStatement("INSERT INTO sales VALUES (?, ?)");
            insert.setInt(1, 2);
            insert.setString(2, "jam");
            expect(1, insert.executeUpdate());
            insert.close();

            expect("[tea, jam]", column(statement.executeQuery("FROM sales ORDER BY id"), "item"));
            PreparedStatement select = connection.prepareStatement("SELECT * FROM sales WHERE id > ?");
            select.setInt(1, 1);
            expect("[jam]", column(select.executeQuery(), "item"));
            select.close();
            expect("[sales]", column(statement.executeQuery("SHOW TABLES"), "tableName"));
            expect("[ada]", column(statement.executeQuery("FROM firesteel.sessions"), "user_name"));
            statement.close();

            DatabaseMetaData about = connection.getMetaData();
            expect("Firesteel", about.getDatabaseProductName());
            expect("`", about.getIdentifierQuoteString());
            expect("[default, firesteel]", column(about.getSchemas(), "TABLE_SCHEM"));
            expect("[sales]", column(about.getTables(null, null, "%", new String[] {"TABLE"}), "TABLE_NAME"));
            expect("[id, item]", column(about.getColumns(null, "default", "sales", "%"), "COLUMN_NAME"));
            expect("[]", column(about.getPrimaryKeys(null, "default", "sales"), "COLUMN_NAME"));
            expect("[]", column(about.getImportedKeys(null, "default", "sales"), "FK_NAME"));
        }
    }
}
