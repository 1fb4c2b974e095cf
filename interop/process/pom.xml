<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.tarn</groupId><artifactId>tarn-interop</artifactId><version>0.1.0</version></parent>
  <artifactId>tarn-interop-process</artifactId>

  <dependencies>
    <dependency><groupId>dev.tarn</groupId><artifactId>tarn-interop-support</artifactId><version>${project.version}</version><scope>test</scope></dependency>
    <!-- It brings Iceberg's Java client too. -->
    <dependency><groupId>dev.tarn</groupId><artifactId>tarn-bench</artifactId><version>${project.version}</version><scope>test</scope></dependency>
    <dependency><groupId>com.google.cloud</groupId><artifactId>google-cloud-bigquery</artifactId><version>2.80.0</version><scope>test</scope></dependency>
  </dependencies>
</project>
