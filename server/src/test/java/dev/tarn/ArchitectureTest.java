package dev.tarn;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final List<String> LAYERS =
      List.of(
          "cli",
          "cli.imports",
          "cli.engines",
          "cli.client",
          "server",
          "postgres",
          "bigquery",
          "console.pages",
          "console",
          "api",
          "rest",
          "http",
          "request",
          "maintenance",
          "maintenance.erasure",
          "maintenance.cleanup",
          "maintenance.compaction",
          "maintenance.context",
          "maintenance.recovery",
          "maintenance.references",
          "maintenance.jobs",
          "sql.load",
          "sql.stored",
          "sql",
          "sql.write",
          "sql.source",
          "sql.spark",
          "sql.googlesql",
          "sql.googlesql.function",
          "sql.googlesql.type",
          "sql.googlesql.syntax",
          "sql.dialect",
          "sql.system",
          "sql.parser",
          "sql.result",
          "data.load",
          "data.write",
          "data.verify",
          "data.read",
          "engine",
          "scan",
          "manifest",
          "catalog.lifecycle",
          "catalog",
          "catalog.commit",
          "catalog.metadata",
          "catalog.location",
          "access",
          "objects",
          "model",
          "identity",
          "storage.local",
          "storage.s3",
          "storage.gcs",
          "storage",
          "database",
          "cache",
          "error");

  static final JavaClasses TARN =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.tarn");

  private static String[] toPackageNames(List<String> layers) {
    return layers.stream().map(layer -> "dev.tarn." + layer).toArray(String[]::new);
  }

  @Test
  void importsPointDownwards() {
    classes()
        .that()
        .resideOutsideOfPackages("dev.tarn", "dev.tarn.console.templates..")
        .should()
        .resideInAnyPackage(toPackageNames(LAYERS))
        .check(TARN);
    for (int i = 1; i < LAYERS.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage("dev.tarn." + LAYERS.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(toPackageNames(LAYERS.subList(0, i)))
          .check(TARN);
    }
  }

  @Test
  void librariesStayInTheirPackages() {
    assertImportedOnlyBy("io.vertx..", "http");
    assertImportedOnlyBy("org.duckdb..", "engine");
    assertImportedOnlyBy("software.amazon.awssdk..", "storage.s3");
    assertImportedOnlyBy("com.google.api..", "storage.gcs");
    assertImportedOnlyBy("com.nimbusds..", "identity");
    assertImportedOnlyBy("picocli..", "cli");
  }

  @Test
  void verifierSharesNoCodeWithReaderOrWriter() {
    noClasses()
        .that()
        .resideInAPackage("dev.tarn.data.verify")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.tarn.data.read",
            "dev.tarn.data.write",
            "dev.tarn.engine",
            "dev.tarn.sql..",
            "org.duckdb..")
        .check(TARN);
    noClasses()
        .that()
        .resideInAnyPackage("dev.tarn.data.read", "dev.tarn.data.write", "dev.tarn.sql..")
        .and()
        .doNotHaveSimpleName("DataFileRewriter")
        .and()
        .doNotHaveSimpleName("RowChangeWriter")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.tarn.data.verify")
        .check(TARN);
  }

  @Test
  void protocolAdaptersRunNoSql() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.tarn.cli..",
            "dev.tarn.console..",
            "dev.tarn.postgres",
            "dev.tarn.api",
            "dev.tarn.rest",
            "dev.tarn.http")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.jdbi..")
        .check(TARN);
  }

  @Test
  void onlyAccessDecidesWhoReadsData() {
    // The console also asks, to decide whether to show a tab.
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.tarn.access", "dev.tarn.console.templates..")
        .and()
        .doNotHaveSimpleName("ObjectPageModel")
        .should()
        .accessField(Operation.class, "READ_DATA")
        .check(TARN);
    assertThat(TARN.get(ReadAccess.class).getConstructorCallsToSelf())
        .isNotEmpty()
        .allMatch(call -> call.getOrigin().getName().equals("findReadAccess"));
  }

  private static void assertImportedOnlyBy(String library, String layer) {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.tarn." + layer + "..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(TARN);
  }
}
