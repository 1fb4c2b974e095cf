package dev.tarn.sql.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tarn.sql.Sql;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

class DefinitionTest extends WriteTestBase {
  @Test
  void createTableTakesColumnsPartitioningOrderAndProperties() {
    runStatements(
        """
        create table db."Orders" (Id bigint not null comment 'key', amount numeric(10,2) default 1.5, "at" timestamptz default '2026-01-01 00:00:00+01', tags array<string>)
        using iceberg partitioned by (day("at"), bucket(4, id)) sorted by (amount desc) comment 'all orders' tblproperties ('a.b' = 'c');\
        """,
        "CREATE TABLE IF NOT EXISTS db.orders (other INT)");
    Table table = loadTable("Orders");
    assertThat(table.schema().columns())
        .extracting(field -> field.name() + " " + field.type())
        .containsExactly("Id long", "amount decimal(10, 2)", "at timestamptz", "tags list<string>");
    assertThat(table.schema().findField("Id").isRequired()).isTrue();
    assertThat(table.schema().findField("Id").doc()).isEqualTo("key");
    assertThat(table.schema().findField("amount").writeDefault()).isEqualTo(new BigDecimal("1.50"));
    assertThat(table.spec().fields())
        .extracting(field -> field.transform().toString())
        .containsExactly("day", "bucket[4]");
    assertThat(table.sortOrder().toString()).contains("identity(2) DESC NULLS LAST");
    assertThat(table.properties()).containsEntry("a.b", "c").containsEntry("comment", "all orders");
    runStatements("INSERT INTO db.orders (id) VALUES (1)");
    assertThat(readRows("Orders")).containsExactly("1|1.50|2025-12-31T23:00Z|null");
    sql.send("CREATE TABLE db.orders (a INT)").refused(409, "already exists");
  }

  @Test
  void definitionThatIcebergCannotHoldIsRefused() {
    Map.of(
            "(a INT PRIMARY KEY)",
            "only NOT NULL",
            "(a INTERVAL)",
            "type INTERVAL",
            "(a INT, A INT)",
            "Two columns",
            "(a TIMESTAMP DEFAULT now())",
            "constant",
            "(a INT DEFAULT 1) WITH ('format-version' = '2')",
            "format-version 3",
            "(a INT) PARTITIONED BY (day(a))",
            "day",
            "(a INT) PARTITIONED BY (b)",
            "no column b",
            "(a INT) WITH (expiration_timestamp = 1)",
            "expiration_timestamp",
            "(a INT) WITH ('write.delete.mode' = 'lazy')",
            "merge-on-read",
            "AS SELECT NULL AS a",
            "Cast its NULL")
        .forEach((rest, message) -> assertRefused("CREATE TABLE db.invalid " + rest, message));
    assertRefused("CREATE TABLE db.invalid (_row_id BIGINT)", "row lineage");
    assertRefused("CREATE TEMP TABLE t (a INT)", "CREATE TEMP");
    assertRefused("CREATE TABLE db.invalid (a INT) LOCATION '/elsewhere'", "outside");
  }

  @Test
  void replaceKeepsTheHistoryAndIsAtomic() {
    runStatements("CREATE TABLE db.again AS SELECT 1 AS id, 'a' AS data");
    Table before = loadTable("again");
    assertRefused(
        "CREATE OR REPLACE TABLE db.again AS SELECT data::INT AS id FROM db.again", "Conversion");
    runStatements(
        "CREATE OR REPLACE TABLE db.again (label, id) PARTITIONED BY (id) AS SELECT data, id || '!' FROM db.again");
    assertThat(readRows("again")).containsExactly("a|1!");
    assertThat(loadTable("again").uuid()).isEqualTo(before.uuid());
    assertThat(sql.rows("FROM db.again VERSION AS OF " + before.currentSnapshot().snapshotId()))
        .containsExactly("[1,'a']");
    runStatements("CREATE OR REPLACE TABLE db.again (x INT)");
    assertThat(readRows("again")).isEmpty();
  }

  @Test
  void alterTableChangesColumnsInOneCommit() {
    runStatements(
        "CREATE TABLE db.altered (id INT NOT NULL, old INT, s STRUCT(a INT)) WITH ('format-version' = '3', 'x' = 'y')",
        "INSERT INTO db.altered VALUES (1, 2, {'a': 3})",
        "ALTER TABLE db.altered ALTER id TYPE BIGINT, ALTER COLUMN id DROP NOT NULL, DROP COLUMN old, ADD s.b VARCHAR, ADD COLUMN IF NOT EXISTS id INT, ADD day DATE DEFAULT DATE '2026-01-02'",
        "ALTER TABLE db.altered ALTER day SET DEFAULT '2027-01-01', UNSET TBLPROPERTIES ('x'), SET SORTED BY (id)",
        "COMMENT ON COLUMN db.altered.id IS 'key'",
        "INSERT INTO db.altered (id) VALUES (3000000000)",
        "ALTER TABLE IF EXISTS db.missing ADD a INT");
    assertThat(readRows("altered"))
        .containsExactly("1|Record(3, null)|2026-01-02", "3000000000|null|2027-01-01");
    assertThat(loadTable("altered").properties()).doesNotContainKey("x");
    assertThat(loadTable("altered").schema().findField("id").doc()).isEqualTo("key");
    assertRefused("ALTER TABLE db.altered ADD fine INT, ALTER id TYPE INT", "long -> int");
    assertRefused("ALTER TABLE db.altered ADD ID INT", "Two columns");
    assertRefused("ALTER TABLE db.altered ADD needed INT NOT NULL", "without a default");
    assertRefused("ALTER TABLE db.altered ALTER id SET NOT NULL", "has snapshots");
    assertThat(loadTable("altered").schema().columns()).hasSize(3);
  }

  @Test
  void repartitioningKeepsTheFieldsThatStay() {
    runStatements(
        "CREATE TABLE db.evolved (a INT, ts TIMESTAMP) PARTITIONED BY (a)",
        "ALTER TABLE db.evolved SET PARTITIONED BY (bucket(3, a), day(ts))");
    PartitionField day = loadTable("evolved").spec().fields().getLast();
    runStatements("ALTER TABLE db.evolved SET PARTITIONED BY (day(ts))");
    assertThat(loadTable("evolved").spec().fields()).containsExactly(day);
  }

  @Test
  void schemasViewsAndTablesAreCreatedRenamedAndDropped() {
    runStatements(
        "CREATE SCHEMA shop",
        "CREATE SCHEMA IF NOT EXISTS lake.shop",
        "CREATE SCHEMA shop.eu",
        "CREATE TABLE `my-project.shop.eu.t` AS SELECT 1 AS id",
        "ALTER TABLE shop.eu.t RENAME TO items",
        "CREATE VIEW shop.v (n, who) AS SELECT id, current_user() FROM shop.eu.items");
    assertThat(sql.rows("SELECT n, who FROM shop.v")).containsExactly("[1,'admin']");
    runStatements(
        "CREATE OR REPLACE VIEW shop.v AS SELECT id + 1 AS m FROM shop.eu.items -- comment");
    assertThat(sql.rows("SELECT m FROM shop.v")).containsExactly("[2]");
    assertRefused("CREATE OR REPLACE VIEW shop.v AS FROM shop.v", "reads it");
    assertRefused("DROP TABLE IF EXISTS shop.v", "is a view");
    assertRefused("DROP SCHEMA shop CASCADE", "one by one");
    sql.send("DROP SCHEMA shop.eu").refused(409, "not empty");
    runStatements(
        "DROP VIEW shop.v",
        "DROP TABLE shop.eu.items",
        "DROP TABLE IF EXISTS shop.eu.items",
        "DROP SCHEMA shop.eu",
        "DROP SCHEMA shop",
        "DROP SCHEMA IF EXISTS shop");
    sql.send("DROP SCHEMA shop").refused(404, "shop");
  }

  @Test
  void statementsNeedTheCallersPrivileges() {
    runStatements(
        "CREATE TABLE db.guarded AS SELECT 1 AS id", "CREATE TABLE db.secret AS SELECT 2 AS id");
    Sql user = new Sql(tarn.as(tarn.principal("user")));
    tarn.grant("reader", "lake.db.guarded", "user");
    Set<Path> before = listFiles();
    Stream.of(
            "INSERT INTO db.guarded VALUES (3)",
            "DELETE FROM db.guarded",
            "UPDATE db.guarded SET id = 3",
            "TRUNCATE db.guarded",
            "DROP TABLE db.guarded",
            "ALTER TABLE db.guarded ADD a INT",
            "CREATE OR REPLACE TABLE db.guarded (a INT)",
            "CREATE TABLE db.mine (a INT)",
            "CREATE VIEW db.mine AS SELECT 1",
            "CREATE SCHEMA mine")
        .forEach(statement -> user.send(statement).refused(403, "lacks"));
    tarn.grant("write", "lake.db.guarded", "user");
    user.send("INSERT INTO db.secret VALUES (3)").refused(404, "secret");
    user.send("INSERT INTO db.guarded FROM db.secret").refused(404, "secret");
    user.send("DELETE FROM db.guarded WHERE id IN (FROM db.secret)").refused(404, "secret");
    assertThat(listFiles()).isEqualTo(before);
    user.send("UPDATE db.guarded SET id = 4").ok();
    assertThat(readRows("guarded")).containsExactly("4");
  }

  @Test
  void auditTrailHasTheStatementWithoutLiterals() {
    runStatements(
        "CREATE TABLE db.audited (n INT, name VARCHAR)",
        "INSERT INTO db.audited VALUES (1, 'marker-a') -- marker-b");
    Stream.of(
            "INSERT INTO db.audited VALUES ('marker-c', '')",
            "DELETE FROM db.audited WHERE name = \"marker-d\"",
            "DELETE FROM db.audited 'marker-e'",
            "UPDATE db.audited SET n = name")
        .forEach(statement -> assertThat(sql.send(statement).status()).isEqualTo(400));
    await()
        .untilAsserted(() ->
            assertThat(tarn.admin().get("/api/v1/audit?limit=200").ok().body())
                .contains("INSERT INTO db.audited VALUES (?, ?)", "UPDATE db.audited SET n = name")
                .doesNotContain("marker"));
    assertThat(tarn.cli("queries").ok().out()).doesNotContain("marker");
  }

  @Test
  void describingAWriteDoesNotRunIt() {
    runStatements("CREATE TABLE db.described (id INT)");
    assertThat(
            tarn.admin()
                .send(
                    "POST",
                    "/api/v1/query",
                    "{\"sql\": \"INSERT INTO db.described VALUES (1)\", \"describe\": true}")
                .ok()
                .body())
        .contains("count");
    tarn.admin()
        .send("POST", "/api/v1/query", "{\"sql\": \"DROP TABLE db.described\", \"describe\": true}")
        .ok();
    assertThat(readRows("described")).isEmpty();
  }
}
