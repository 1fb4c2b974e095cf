package dev.tarn.interop.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PyIcebergTest {
  @BeforeAll
  static void writeWithSpark() {
    Thrift.SPARK.sql("CREATE DATABASE python");
    Thrift.createWithDeletionVector("python.cities");
    Lakehouse.shell(
            "tarn principal create notebook && tarn grant editor --on sales.python --to notebook")
        .succeed();
  }

  @ParameterizedTest
  @ValueSource(strings = {"secret", "sigv4"})
  void createsAppendsAndReadsDeletionVectorsOnMinio(String keyType) {
    String key = "notebook-" + keyType + ".json";
    Lakehouse.TARN.cli("key", "create", "notebook", "--type", keyType, "--output", key);
    String connect = Lakehouse.TARN.cli("connect", "pyiceberg", "--catalog", "sales", "--key", key);
    String script =
        """
        import pyarrow as pa
        rows = pa.table({"id": [1, 2, 3]})
        table = catalog.create_table("python.by %s", rows.schema)
        table.append(rows)
        table.append(rows)
        ids = catalog.load_table("python.cities").scan().to_arrow()["id"].to_pylist()
        print(table.scan().to_arrow().num_rows, len(ids), sum(ids))
        """;

    assertThat(python(connect + script.formatted(keyType))).isEqualTo("6 900 450000\n");
    assertThat(Thrift.SPARK.sql("SELECT sum(id) FROM python.`by " + keyType + "`"))
        .containsExactly("12");
  }

  @Test
  void readsAndFiltersEveryTypeThatTarnWrote() {
    String columns =
        WrittenTables.joinColumns(column ->
            "'%s': [*map(%s, ['%s']), None]"
                .formatted(
                    column.name(), column.pythonParser(), String.join("', '", column.values())));
    String script =
        """
        import json
        from datetime import date, datetime, time
        from decimal import Decimal
        from uuid import UUID
        from pyiceberg.expressions import And, EqualTo, IsNull
        columns = {%s}
        for name in ['%s']:
            table = catalog.load_table('written.' + name)
            for index in range(4):
                # PyIceberg 0.11 compares a UUID partition value with bytes, and decodes a double one as a float.
                filtered = [column for column in columns if name != 'identity_partitions' or column not in ('u', 'd')]
                condition = And(*(IsNull(c) if index == 3 else EqualTo(c, columns[c][index]) for c in filtered))
                rows = table.scan(condition).to_arrow().to_pylist()
                for row in rows:
                    expected = {column: values[index] for column, values in columns.items()}
                    expected |= {'id': row['id'], 'st': {'x': row['id'], 'y': ['a', None]}, 'mp': [('k', row['id'])]}
                    assert row == expected, (name, row, expected)
                print(name, sorted(row['id'] for row in rows))
        """
            .formatted(columns, String.join("', '", WrittenTables.NAMES));

    assertThat(
            python(Lakehouse.TARN.cli("connect", "pyiceberg", "--catalog", "sales") + script)
                .lines())
        .isEqualTo(
            WrittenTables.NAMES.stream()
                .flatMap(name ->
                    IntStream.range(0, 4)
                        .mapToObj(
                            index -> name + " " + WrittenTables.listIds(other -> other == index)))
                .toList());
  }

  /** Creates a catalog on MinIO, and returns the Python that connects to it. */
  private static String createCatalog(String name, String scheme, String options) {
    Lakehouse.TARN.cli(
        ("catalog create %s --location %s://%s/%1$s --set s3.endpoint=%s --set s3.path-style-access=true --set s3.access-key-id=%s --set s3.secret-access-key=%s %s")
            .formatted(
                name,
                scheme,
                Lakehouse.BUCKET,
                Lakehouse.variable("TARN_TEST_S3_ENDPOINT"),
                Lakehouse.variable("TARN_TEST_S3_ACCESS_KEY"),
                Lakehouse.variable("TARN_TEST_S3_SECRET_KEY"),
                options)
            .split(" "));
    String storage =
        "endpoint, key_id, secret = '%s', '%s', '%s'\n"
            .formatted(
                Lakehouse.variable("TARN_TEST_S3_ENDPOINT"),
                Lakehouse.variable("TARN_TEST_S3_ACCESS_KEY"),
                Lakehouse.variable("TARN_TEST_S3_SECRET_KEY"));
    return storage + Lakehouse.TARN.cli("connect", "pyiceberg", "--catalog", name);
  }

  @Test
  void writesWithTheCatalogsEncryptionKey() {
    String script =
        """
        import boto3, pyarrow as pa
        rows = pa.table({"id": [1, 2, 3]})
        table = catalog.create_table("default.t", rows.schema)
        table.append(rows)
        s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id=key_id, aws_secret_access_key=secret)
        bucket = table.location().split("/")[2]
        keys = [item["Key"] for item in s3.list_objects_v2(Bucket=bucket, Prefix="sealed/default/")["Contents"]]
        print(len(keys), {s3.head_object(Bucket=bucket, Key=key).get("SSEKMSKeyId") for key in keys})
        """;

    assertThat(
            python(
                createCatalog("sealed", "s3", "--set s3.sse.type=kms --set s3.sse.key=tarn-test")
                    + script))
        .isEqualTo("5 {'arn:aws:kms:tarn-test'}\n");
  }

  @Test
  void readsAndWritesOssWithItsOwnKey() {
    String script =
        """
        import pyarrow as pa
        catalog.properties.update({"s3.access-key-id": key_id, "s3.secret-access-key": secret})
        rows = pa.table({"id": [1, 2, 3]})
        catalog.create_table("default.t", rows.schema).append(rows)
        print(catalog.load_table("default.t").scan().to_arrow().num_rows)
        """;

    assertThat(python(createCatalog("aliyun", "oss", "") + script)).isEqualTo("3\n");
  }

  @Test
  void followsItsGuideOnLocalDisk() {
    try (Guide guide = new Guide("docs/engines/pyiceberg.md")) {
      guide.run();
      assertThat(python(guide.next("python"))).contains("Lima").doesNotContain("Oslo");
      assertThat(guide.run()).contains("rest.sigv4-enabled");
    }
  }

  private static String python(String script) {
    String python = Lakehouse.variable("TARN_TEST_PYICEBERG_BIN") + "/python";
    return Lakehouse.shell("\"$PYTHON\" -c \"$SCRIPT\"", Map.of("PYTHON", python, "SCRIPT", script))
        .succeed();
  }
}
