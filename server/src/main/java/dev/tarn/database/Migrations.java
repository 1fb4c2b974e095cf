package dev.tarn.database;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.io.Resources;
import dev.tarn.error.TarnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.flywaydb.database.postgresql.PostgreSQLConfigurationExtension;
import org.jdbi.v3.core.Handle;

/** Brings the schema up to date. Flyway takes a lock, so nodes that start together migrate once. */
final class Migrations {
  private static final List<String> SCRIPTS =
      List.of("V1__create.sql", "V2__extend_schema.sql", "V3__store_jobs.sql");
  private static final Pattern CREATE_TABLE = Pattern.compile("(?m)^CREATE (?:\\S+ )?TABLE (\\w+)");

  /** The number of the newest script. */
  static final int VERSION = SCRIPTS.size();

  static final String SELECT_VERSION =
      "SELECT coalesce(max(CAST(version AS INTEGER)), 0) FROM flyway_schema_history WHERE success";

  private Migrations() {}

  static void apply(Database database) {
    int found = database.call(sql -> readSchemaVersion(database, sql));
    if (found > VERSION) {
      throw new TarnException(
          INVALID_INPUT,
          "The database has schema version %d, but this Tarn knows versions up to %d."
              + " Run a newer Tarn.",
          found,
          VERSION);
    }
    // Flyway is slow to load, so an ordinary start leaves it alone.
    if (found < VERSION) {
      Path file = database.getFile();
      if (file != null && found > 0) {
        copyDatabase(database, Path.of(file + ".v" + found));
      }
      if (file == null && found == 0) {
        database.call(sql -> {
          checkSchemaEmpty(sql);
          return true;
        });
      }
      runFlyway(database);
    }
  }

  private static int readSchemaVersion(Database database, Handle sql) {
    String exists =
        database.isShared()
            ? "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'flyway_schema_history'"
            : "SELECT count(*) FROM sqlite_master WHERE name = 'flyway_schema_history'";
    if (sql.select(exists).mapTo(int.class).one() == 0) {
      return 0;
    }
    if (sql.select(
            "SELECT script FROM flyway_schema_history WHERE version IS NOT NULL ORDER BY installed_rank LIMIT 1")
        .mapTo(String.class)
        .findOne()
        .filter(script -> !script.equals(SCRIPTS.getFirst()))
        .isPresent()) {
      throw createForeignSchemaError();
    }
    return sql.select(SELECT_VERSION).mapTo(int.class).one();
  }

  /**
   * Flyway would take the first schema on the search path, or fail with advice that does not apply.
   */
  private static void checkSchemaEmpty(Handle sql) {
    if (sql.select("SELECT current_schema() IS NULL").mapTo(boolean.class).one()) {
      throw new TarnException(
          INVALID_INPUT,
          "The database's search path names no schema that exists and that this user may use. Run CREATE SCHEMA for the one in currentSchema.");
    }
    // Another node may be migrating, in which case its history table came first.
    List<String> tables =
        sql.select("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
            .mapTo(String.class)
            .list();
    if (!tables.isEmpty() && !tables.contains("flyway_schema_history")) {
      throw createForeignSchemaError();
    }
  }

  private static TarnException createForeignSchemaError() {
    return new TarnException(
        INVALID_INPUT,
        "The database's current schema has another application's tables. Run CREATE SCHEMA tarn, and add currentSchema=tarn to the database URL.");
  }

  /** Keeps the file as it was, for going back to the Tarn that wrote it. */
  static void copyDatabase(Database database, Path copy) {
    try {
      Files.deleteIfExists(copy);
      Files.createFile(
          copy, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    database.call(sql -> sql.execute("VACUUM INTO ?", copy.toString()));
  }

  private static void runFlyway(Database database) {
    FluentConfiguration flyway = Flyway.configure();
    // The default lock sits in an idle transaction, which Tarn's sessions may not keep open.
    flyway
        .getConfigurationExtension(PostgreSQLConfigurationExtension.class)
        .setTransactionalLock(false);
    flyway
        .dataSource(database.getDataSource())
        .locations("classpath:dev/tarn/database")
        .placeholders(getPlaceholders(database))
        .load()
        .migrate();
  }

  /**
   * Replaces the tables of an up-to-date database with empty ones of {@code version}. Flyway cannot
   * join the transaction of {@code sql} and is not told, so that transaction must also call {@link
   * #upgradeSchema}.
   */
  static void createSchema(Database database, Handle sql, int version) {
    listTables(VERSION).reversed().forEach(table -> sql.execute("DROP TABLE IF EXISTS " + table));
    SCRIPTS.subList(0, version).forEach(script -> runScript(database, sql, script));
  }

  /** Runs the scripts after {@code version} in the transaction of {@code sql}. */
  static void upgradeSchema(Database database, Handle sql, int version) {
    SCRIPTS.subList(version, VERSION).forEach(script -> runScript(database, sql, script));
  }

  /** The tables that the scripts up to {@code version} create, in order of creation. */
  static List<String> listTables(int version) {
    return SCRIPTS.subList(0, version).stream()
        .flatMap(script -> CREATE_TABLE.matcher(readScript(script)).results())
        .map(match -> match.group(1))
        .toList();
  }

  private static void runScript(Database database, Handle sql, String script) {
    String text = readScript(script);
    for (Map.Entry<String, String> placeholder : getPlaceholders(database).entrySet()) {
      text = text.replace("${" + placeholder.getKey() + "}", placeholder.getValue());
    }
    try (Statement statement = sql.getConnection().createStatement()) {
      statement.executeUpdate(text);
    } catch (SQLException e) {
      throw new IllegalStateException("Cannot run migration " + script + ": " + e.getMessage(), e);
    }
  }

  private static String readScript(String script) {
    try {
      return Resources.toString(
          Resources.getResource(Migrations.class, script), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<String, String> getPlaceholders(Database database) {
    return database.isShared()
        ? Map.of("id", "BIGINT", "ordered", "TEXT COLLATE \"C\"", "unlogged", "UNLOGGED")
        : Map.of("id", "INTEGER", "ordered", "TEXT", "unlogged", "");
  }
}
