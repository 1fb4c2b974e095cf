package dev.tarn.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.engine.DuckSql;
import dev.tarn.server.Http;
import dev.tarn.storage.Location;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Names, time travel, metadata tables, views, and errors that point into the text. */
class NamesTest extends QueryTestBase {
  private void view(String name, String dialect, String text) {
    catalog
        .buildView(TableIdentifier.of("db", name))
        .withSchema(SIMPLE)
        .withDefaultNamespace(Namespace.of("db"))
        .withQuery(dialect, text)
        .create();
  }

  @Test
  void everySpellingFindsTheTable() {
    simple("t", "a");
    for (String name :
        List.of(
            "db.t",
            "LAKE.Db.T",
            "`db.t`",
            "`lake.db.t`",
            "`my-project.lake.db.t`",
            "`my-project.db.t`",
            "\"db\" . /* x */ `t`",
            "`my-project`.lake.db.t")) {
      assertThat(sql.rows("SELECT t.data FROM " + name)).as(name).containsExactly("['a']");
    }
    assertThat(sql.rows("SELECT 'é😀', db.t.id, lake.db.t.id FROM db.t, lake.db.t"))
        .containsExactly("['é😀',1,1]");
    assertThat(sql.rows("WITH t AS (SELECT id + 1 FROM db.t) FROM t")).containsExactly("[2]");
    assertThat(
            sql.rows(
                "WITH RECURSIVE r(n) AS (SELECT id FROM db.t UNION ALL SELECT n + 1 FROM r WHERE n < 2) FROM r"))
        .containsExactly("[1]", "[2]");
    assertThat(sql.rows("SELECT column_name, column_type FROM (DESCRIBE db.t)"))
        .containsExactly("['id','BIGINT']", "['data','VARCHAR']");
    assertThat(sql.rows("TABLE db.t UNION ALL TABLE db.t UNION ALL FROM x: db.t")).hasSize(3);
    tarn.admin().createTable("default", "first").ok();
    assertThat(
            sql.rows(
                "SELECT count(default.first.id) FROM DEFAULT.first, lake.default.first a, first b"))
        .containsExactly("[0]");
    sql.send("FROM typo.db.t").refused(404, "does not exist");
  }

  private static String jumble(Random random, int most, String... pieces) {
    return random
        .ints(1 + random.nextInt(most), 0, pieces.length)
        .mapToObj(i -> pieces[i])
        .collect(joining());
  }

  @Test
  void anyNameIsFoundInEitherQuotes() {
    Random random = new Random(1);
    for (int i = 0; i < 25; i++) {
      String name =
          "n"
              + jumble(
                  random, 5, ".", "`", "\"", "'", " ", "--", "/*", "$$", "\\", "É", "😀", "default",
                  ";", "%s")
              + i;
      simple(name, "row " + i);
      for (String quoted :
          List.of(DuckSql.quoteIdentifier(name), "`" + name.replace("`", "``") + "`")) {
        assertThat(sql.rows("SELECT db.%1$s.data FROM db.%1$s".formatted(quoted)))
            .as(quoted)
            .containsExactly("['row " + i + "']");
      }
    }
  }

  @Test
  void randomNamesCauseNo500AndReachNoHiddenTable() {
    simple("shown", "public");
    simple("hidden", "classified");
    Sql reader = new Sql(tarn.as(tarn.principal("jumbler")));
    tarn.grant("select", "lake.db.shown", "jumbler");
    Random random = new Random(Long.getLong("seed", 1));
    int answered = 0;
    for (int i = 0; i < Integer.getInteger("mutations", 300); i++) {
      StringBuilder query =
          new StringBuilder(
              jumble(
                  random,
                  1,
                  "FROM db.shown",
                  "FROM `p.lake.db.shown`",
                  "FROM db.hidden",
                  "FROM db.shown, \"db\".\"hidden\"",
                  "TABLE db.shown.files",
                  "WITH hidden AS (FROM db.shown) FROM hidden"));
      query.insert(
          4 + random.nextInt(query.length() - 3),
          jumble(
              random,
              2,
              " ",
              " ",
              "/**/",
              "\n",
              ".",
              "`",
              "\"",
              "'",
              "--",
              "/*",
              "*/",
              "$$",
              ",",
              ":",
              "(",
              "😀",
              "\u00a0",
              "db.hidden",
              "default.",
              "tarn_1.",
              " VERSION AS OF "));
      Http.Response reply = reader.send(query.toString());
      assertThat(reply.status()).as(query + ": " + reply.body()).isIn(200, 400, 403, 404);
      assertThat(reply.body())
          .as("%s", query)
          .doesNotContain("classified", "a] place/data/private");
      answered += reply.status() == 200 ? 1 : 0;
    }
    assertThat(answered).isPositive();
  }

  @Test
  void joinsAcrossCatalogsAndNestedNamespaces() throws IOException {
    simple("left", "here");
    tarn.admin()
        .send(
            "POST",
            "/api/v1/catalogs",
            "{\"name\":\"other\",\"location\":\"" + directory.resolve("other") + "\"}")
        .ok();
    try (RESTCatalog other = tarn.iceberg(Map.of("warehouse", "other"))) {
      other.createNamespace(Namespace.of("a"));
      other.createNamespace(Namespace.of("a", "b.c"));
      TestTable far =
          new TestTable(other.createTable(TableIdentifier.of("a", "b.c", "far"), SIMPLE));
      far.append(far.row(1L, "there"));
    }
    assertThat(
            sql.rows("SELECT l.data, far.data FROM `db.left` l JOIN other.a.`b.c`.far USING (id)"))
        .containsExactly("['here','there']");
    assertThat(
            tarn.cli(
                    "sql",
                    "--catalog",
                    "other",
                    "--format",
                    "csv",
                    "SELECT data FROM a.\"b.c\".far")
                .ok()
                .out())
        .isEqualTo("data\nthere\n");
    // A catalog's name is never taken for a project's.
    sql.send("FROM `other.db.left`").refused(404, "does not exist");
  }

  @Test
  void travelsBySnapshotTimeBranchAndTag() {
    TestTable t = simple("past", "a");
    Snapshot first = t.table().currentSnapshot();
    t.table()
        .manageSnapshots()
        .createTag("tag", first.snapshotId())
        .createBranch("branch")
        .commit();
    t.table().updateSchema().addColumn("more", Types.IntegerType.get()).commit();
    t.append(t.row(2L, "b", 0));
    String time = "'" + Instant.ofEpochMilli(first.timestampMillis()) + "'";

    for (String clause :
        List.of(
            "VERSION AS OF " + first.snapshotId(),
            "for version as of 'tag' x",
            "AT (VERSION => 'tag')",
            "AS x AT (TIMESTAMP => " + time + ")",
            "TIMESTAMP AS OF " + time,
            "x FOR SYSTEM_TIME AS OF TIMESTAMP " + time)) {
      assertThat(sql.rows("FROM db.past " + clause)).as(clause).containsExactly("[1,'a']");
    }
    assertThat(sql.rows("FROM db.past VERSION AS OF 'branch'")).containsExactly("[1,'a',null]");
    assertThat(
            sql.rows(
                "SELECT id FROM db.past TIMESTAMP AS OF (now() + INTERVAL 1 DAY) EXCEPT SELECT id FROM db.past VERSION AS OF 'tag'"))
        .containsExactly("[2]");
    assertThat(sql.rows("SELECT 'VERSION AS OF 1', count(*) FROM db.past -- VERSION AS OF 'tag'"))
        .containsExactly("['VERSION AS OF 1',2]");
    assertThat(sql.rows("SELECT count(*) FROM db.past.files VERSION AS OF 'tag'"))
        .containsExactly("[1]");
    sql.refused("FROM db.past VERSION AS OF 5", "no snapshot 5");
    sql.refused("FROM db.past VERSION AS OF 'nope'", "no branch or tag");
    sql.refused("FROM db.past TIMESTAMP AS OF '2001-01-01'", "no snapshot from '2001-01-01'");
    sql.refused("FROM (FROM db.past) VERSION AS OF 'tag'", "must follow the name of a table");
    sql.refused("FROM db.past.snapshots VERSION AS OF 'tag'", "time travel");
  }

  @Test
  void hasMetadataTables() {
    TestTable t =
        create("meta", SIMPLE, PartitionSpec.builderFor(SIMPLE).identity("data").build(), 3);
    assertThat(sql.rows("FROM db.meta.files")).isEmpty();
    t.append(t.row(1L, "a"), t.row(2L, "a"), t.row(3L, "b")).deleteAt((_, row) -> row == 1);

    assertThat(sql.rows("SELECT operation FROM `db.meta.snapshots` ORDER BY committed_at"))
        .containsExactly("['append']", "['delete']");
    assertThat(sql.rows("SELECT file_format, record_count FROM db.meta.files ORDER BY ALL"))
        .containsExactly("['PARQUET',1]", "['PARQUET',2]", "['PUFFIN',1]");
    assertThat(
            sql.rows(
                "SELECT partition.data, record_count, position_delete_record_count FROM lake.db.meta.PARTITIONS ORDER BY 1"))
        .containsExactly("['a',2,1]", "['b',1,0]");
    for (String name :
        List.of("snapshots", "files", "partitions", "history", "refs", "manifests")) {
      assertThat(sql.rows("SELECT count(*) FROM db.meta." + name))
          .containsExactly("[" + sql.rows("FROM db.meta." + name).size() + "]")
          .doesNotContain("[0]");
    }
  }

  @Test
  void readsViewsOfItsOwnDialectOnly() {
    simple("base", "a", "b");
    view("inner_view", "duckdb", "SELECT id * 10, data FROM base");
    view("outer_view", "DuckDB", "FROM db.inner_view WHERE data = 'b'");
    view("foreign_view", "trino", "SELECT * FROM base");
    view("circle", "duckdb", "FROM circle");
    view("sly", "duckdb", "FROM read_csv('x')");

    assertThat(sql.rows("FROM db.outer_view")).containsExactly("[20,'b']");
    sql.refused("FROM db.foreign_view", "lake.db.foreign_view is written in the dialect of trino");
    sql.refused("FROM db.circle", "refer to itself");
    sql.refused("FROM db.sly", "read_csv");
  }

  @Test
  void errorsGiveThePlaceAndTheCauseAndNoPath() throws IOException {
    TestTable t = simple("errors", "text");
    sql.refused("SELECT 'é😀'\nFROM db.errors WHERE WHERE", "at line 2, column 22: syntax error");
    sql.refused(
        "SELECT 'é😀' FROM `p.lake.db.errors`\n/* é */ WHERE nope = 1",
        "at line 2, column 15: Referenced column \"nope\"");
    sql.refused(
        "FROM db.errors WHERE id = 1\n AND abs(data::INT) > 0", "Could not convert string 'text'");
    sql.refused("SELECT no_such(1)", "at line 1, column 8");
    sql.refused("SELECT 1 /* open", "at line 1, column 10 has no end");
    sql.refused("SELECT " + "(".repeat(20_000) + "1" + ")".repeat(20_000), "error");

    // A damaged page, behind a good footer.
    try (RandomAccessFile file =
        new RandomAccessFile(
            "/" + Location.parse(t.tasks().get(0).file().location()).getPath(), "rw")) {
      file.write(new byte[60]);
    }
    assertThat(sql.refused("FROM db.errors", "error")).doesNotContain("place", "private");
  }
}
