<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.tarn</groupId><artifactId>tarn-parent</artifactId><version>0.1.0</version></parent>
  <artifactId>tarn</artifactId>

  <properties>
    <!-- Tests tagged "external" need PostgreSQL, MinIO or a browser; scripts/test starts those and clears this. -->
    <excludedGroups>external</excludedGroups>
    <argLine>-XX:TieredStopAtLevel=1 -Xmx2g --add-opens=java.base/java.nio=ALL-UNNAMED --enable-native-access=ALL-UNNAMED -Dsun.net.httpserver.nodelay=true</argLine>
    <arrow.version>20.0.0</arrow.version>
    <forkCount>2</forkCount>
    <npm.dependencies>--omit=dev</npm.dependencies>
    <jte.version>3.2.5</jte.version>
    <parquet.version>1.18.2</parquet.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency><groupId>org.junit</groupId><artifactId>junit-bom</artifactId><version>${junit.version}</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>com.fasterxml.jackson</groupId><artifactId>jackson-bom</artifactId><version>${jackson.version}</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>software.amazon.awssdk</groupId><artifactId>bom</artifactId><version>2.61.10</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>org.apache.parquet</groupId><artifactId>parquet-avro</artifactId><version>${parquet.version}</version></dependency>
      <dependency><groupId>org.apache.parquet</groupId><artifactId>parquet-variant</artifactId><version>${parquet.version}</version></dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <!-- First on the class path: its bytecode is too old for the ahead-of-time cache, so every command searches the jars for it. -->
    <dependency><groupId>info.picocli</groupId><artifactId>picocli</artifactId><version>4.7.7</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-api</artifactId><version>${iceberg.version}</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-core</artifactId><version>${iceberg.version}</version></dependency>
    <dependency><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId></dependency>
    <dependency><groupId>com.fasterxml.jackson.datatype</groupId><artifactId>jackson-datatype-jsr310</artifactId></dependency>
    <dependency><groupId>io.vertx</groupId><artifactId>vertx-core</artifactId><version>5.2.5</version></dependency>
    <dependency><groupId>com.github.ben-manes.caffeine</groupId><artifactId>caffeine</artifactId><version>3.3.1</version></dependency>
    <dependency>
      <groupId>com.google.guava</groupId><artifactId>guava</artifactId><version>33.8.0-jre</version>
      <exclusions>
        <exclusion><groupId>com.google.guava</groupId><artifactId>listenablefuture</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>com.nimbusds</groupId><artifactId>nimbus-jose-jwt</artifactId><version>10.11.1</version></dependency>
    <dependency><groupId>com.nimbusds</groupId><artifactId>oauth2-oidc-sdk</artifactId><version>11.39.1</version></dependency>
    <dependency>
      <groupId>io.micrometer</groupId><artifactId>micrometer-registry-prometheus</artifactId><version>1.18.1</version>
      <exclusions>
        <exclusion><groupId>io.prometheus</groupId><artifactId>prometheus-metrics-exposition-formats</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>io.prometheus</groupId><artifactId>prometheus-metrics-exposition-textformats</artifactId><version>1.10.0</version><scope>runtime</scope></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.20</version></dependency>
    <dependency><groupId>ch.qos.logback</groupId><artifactId>logback-classic</artifactId><version>1.6.10</version></dependency>

    <!-- Annotations that other libraries bring. The compiler reads them, and the product does not. -->
    <dependency><groupId>com.google.errorprone</groupId><artifactId>error_prone_annotations</artifactId><version>2.54.0</version><scope>provided</scope></dependency>
    <dependency><groupId>com.google.j2objc</groupId><artifactId>j2objc-annotations</artifactId><version>3.1</version><scope>provided</scope></dependency>
    <dependency><groupId>com.google.auto.value</groupId><artifactId>auto-value-annotations</artifactId><version>1.11.1</version><scope>provided</scope></dependency>
    <dependency><groupId>com.google.code.findbugs</groupId><artifactId>jsr305</artifactId><version>3.0.2</version><scope>provided</scope></dependency>

    <dependency><groupId>gg.jte</groupId><artifactId>jte-runtime</artifactId><version>${jte.version}</version></dependency>
    <!-- The interface that src/main/spark implements, from the oldest supported line of Spark. No later 3.5 release resolves. -->
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-hive-thriftserver_2.12</artifactId><version>3.5.4</version><scope>provided</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>

    <!-- The parent POM of 3.56.0 does not resolve. -->
    <dependency><groupId>org.jdbi</groupId><artifactId>jdbi3-core</artifactId><version>3.55.0</version></dependency>
    <dependency><groupId>com.zaxxer</groupId><artifactId>HikariCP</artifactId><version>7.1.0</version></dependency>
    <dependency><groupId>org.flywaydb</groupId><artifactId>flyway-core</artifactId><version>13.15.0</version></dependency>
    <dependency><groupId>org.flywaydb</groupId><artifactId>flyway-database-postgresql</artifactId><version>13.15.0</version></dependency>
    <dependency><groupId>org.xerial</groupId><artifactId>sqlite-jdbc</artifactId><version>3.55.0.0</version></dependency>
    <dependency>
      <groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.15</version>
      <exclusions>
        <exclusion><groupId>org.checkerframework</groupId><artifactId>checker-qual</artifactId></exclusion>
      </exclusions>
    </dependency>

    <!-- Each cloud SDK with one blocking HTTP transport: the one that Iceberg brings, or the JDK's. -->
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>apache5-client</artifactId></dependency>
    <dependency>
      <groupId>software.amazon.awssdk</groupId><artifactId>s3</artifactId>
      <exclusions>
        <exclusion><groupId>software.amazon.awssdk</groupId><artifactId>netty-nio-client</artifactId></exclusion>
        <exclusion><groupId>software.amazon.awssdk</groupId><artifactId>apache-client</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>software.amazon.awssdk</groupId><artifactId>sts</artifactId>
      <exclusions>
        <exclusion><groupId>software.amazon.awssdk</groupId><artifactId>netty-nio-client</artifactId></exclusion>
        <exclusion><groupId>software.amazon.awssdk</groupId><artifactId>apache-client</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.auth</groupId><artifactId>google-auth-library-oauth2-http</artifactId><version>1.61.0</version>
      <exclusions>
        <exclusion><groupId>org.apache.httpcomponents</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.apis</groupId><artifactId>google-api-services-storage</artifactId><version>v1-rev20261117-2.9.4</version>
      <exclusions>
        <exclusion><groupId>org.apache.httpcomponents</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.google.http-client</groupId><artifactId>google-http-client-apache-v2</artifactId></exclusion>
      </exclusions>
    </dependency>

    <!-- Query results leave the worker as Arrow batches. -->
    <dependency><groupId>org.apache.arrow</groupId><artifactId>arrow-c-data</artifactId><version>${arrow.version}</version></dependency>
    <dependency><groupId>org.apache.arrow</groupId><artifactId>arrow-memory-unsafe</artifactId><version>${arrow.version}</version><scope>runtime</scope></dependency>
    <dependency><groupId>org.duckdb</groupId><artifactId>duckdb_jdbc</artifactId><version>${duckdb.version}</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-data</artifactId><version>${iceberg.version}</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-parquet</artifactId><version>${iceberg.version}</version></dependency>
    <dependency>
      <groupId>org.apache.parquet</groupId><artifactId>parquet-format-structures</artifactId><version>${parquet.version}</version>
      <exclusions>
        <exclusion><groupId>javax.annotation</groupId><artifactId>javax.annotation-api</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>org.apache.parquet</groupId><artifactId>parquet-column</artifactId><version>${parquet.version}</version></dependency>
    <dependency><groupId>org.apache.parquet</groupId><artifactId>parquet-hadoop</artifactId><version>${parquet.version}</version></dependency>
    <!-- It brings the release of ORC that it links against. -->
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-orc</artifactId><version>${iceberg.version}</version></dependency>
    <dependency><groupId>org.apache.avro</groupId><artifactId>avro</artifactId><version>1.12.2</version></dependency>
    <!-- Parquet's codecs. The verifier of rewritten files calls them directly. -->
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-compress</artifactId><version>1.28.0</version></dependency>
    <dependency><groupId>com.github.luben</groupId><artifactId>zstd-jni</artifactId><version>1.6.0-3</version></dependency>
    <dependency><groupId>org.xerial.snappy</groupId><artifactId>snappy-java</artifactId><version>1.1.10.12</version></dependency>
    <dependency><groupId>at.yawk.lz4</groupId><artifactId>lz4-java</artifactId><version>1.17.1</version></dependency>
    <dependency><groupId>org.brotli</groupId><artifactId>dec</artifactId><version>0.1.2</version></dependency>
    <!-- The least of Hadoop with which the Parquet library loads. -->
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>${hadoop.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-mapreduce-client-core</artifactId><version>${hadoop.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <!-- ORC does not load without it. -->
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs-client</artifactId><version>${hadoop.version}</version><scope>runtime</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>org.apache.hadoop.thirdparty</groupId><artifactId>hadoop-shaded-guava</artifactId><version>1.6.0</version><scope>runtime</scope></dependency>
    <dependency><groupId>com.fasterxml.woodstox</groupId><artifactId>woodstox-core</artifactId><version>7.4.0</version><scope>runtime</scope></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-collections4</artifactId><version>4.6.0</version><scope>runtime</scope></dependency>

    <!-- For tarn import: CSV files, and signing in to another catalog with SigV4 or a Google account. -->
    <dependency><groupId>com.fasterxml.jackson.dataformat</groupId><artifactId>jackson-dataformat-csv</artifactId></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-aws</artifactId><version>${iceberg.version}</version><scope>runtime</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-gcp</artifactId><version>${iceberg.version}</version><scope>runtime</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <!-- Iceberg's AwsProperties links against kms, of which no later release resolves. -->
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>kms</artifactId><version>2.59.7</version><scope>runtime</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>2.22.0</version><scope>runtime</scope></dependency>
    <!-- For the shell of tarn sql, and for tarn spark, which passes signals on. -->
    <dependency><groupId>org.jline</groupId><artifactId>jline-terminal</artifactId><version>4.7.1</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>org.jline</groupId><artifactId>jline-reader</artifactId><version>4.7.1</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <dependency><groupId>org.jline</groupId><artifactId>jline-terminal-ffm</artifactId><version>4.7.1</version><scope>runtime</scope><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>

    <dependency><groupId>org.eclipse.jetty.ee10</groupId><artifactId>jetty-ee10-servlet</artifactId><version>12.1.16</version><scope>test</scope></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-api</artifactId><version>${iceberg.version}</version><classifier>tests</classifier><scope>test</scope></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-core</artifactId><version>${iceberg.version}</version><classifier>tests</classifier><scope>test</scope></dependency>
    <dependency><groupId>com.fasterxml.jackson.dataformat</groupId><artifactId>jackson-dataformat-yaml</artifactId><scope>test</scope></dependency>
    <dependency><groupId>no.nav.security</groupId><artifactId>mock-oauth2-server</artifactId><version>6.0.2</version><scope>test</scope><exclusions><exclusion><groupId>io.netty</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
    <!-- Later releases print unrelated messages into the test output. -->
    <dependency><groupId>net.jqwik</groupId><artifactId>jqwik</artifactId><version>1.9.3</version><scope>test</scope></dependency>
    <dependency><groupId>com.tngtech.archunit</groupId><artifactId>archunit</artifactId><version>1.5.1</version><scope>test</scope></dependency>
  </dependencies>

  <build>
    <finalName>tarn</finalName>
    <resources>
      <resource><directory>src/main/resources</directory></resource>
      <resource><directory>src/main/filtered</directory><filtering>true</filtering></resource>
      <resource>
        <directory>node_modules</directory>
        <targetPath>dev/tarn/console/lib</targetPath>
        <includes>
          <include>htmx.org/dist/htmx.min.js</include>
          <include>htmx.org/LICENSE</include>
          <include>uplot/dist/uPlot.iife.min.js</include>
          <include>uplot/dist/uPlot.min.css</include>
          <include>uplot/LICENSE</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.8.1</version>
        <configuration><executable>npm</executable></configuration>
        <executions>
          <execution>
            <id>install-console-libraries</id>
            <phase>generate-resources</phase>
            <goals><goal>exec</goal></goals>
            <configuration><commandlineArgs>ci --prefer-offline ${npm.dependencies}</commandlineArgs></configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <!-- A resource, which tarn spark thrift puts on Spark's class path. -->
            <id>compile-for-spark</id>
            <phase>process-resources</phase>
            <goals><goal>compile</goal></goals>
            <configuration>
              <release>8</release>
              <proc>none</proc>
              <compilerArgs><arg>-Xlint:-options</arg></compilerArgs>
              <compileSourceRoots><root>${project.basedir}/src/main/spark</root></compileSourceRoots>
              <outputDirectory>${project.build.outputDirectory}/META-INF/spark</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>gg.jte</groupId>
        <artifactId>jte-maven-plugin</artifactId>
        <version>${jte.version}</version>
        <configuration>
          <sourceDirectory>${project.basedir}/src/main/jte</sourceDirectory>
          <contentType>Html</contentType>
          <packageName>dev.tarn.console.templates</packageName>
          <trimControlStructures>true</trimControlStructures>
        </configuration>
        <executions>
          <execution><phase>generate-sources</phase><goals><goal>generate</goal></goals></execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>dev.tarn.cli.Main</mainClass>
              <addClasspath>true</addClasspath>
              <classpathPrefix>lib/</classpathPrefix>
              <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
            </manifest>
            <manifestEntries><Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access></manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>console-linters</id>
      <activation><property><name>!quick</name></property></activation>
      <properties><npm.dependencies>--include=dev</npm.dependencies></properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>lint-console-scripts</id>
                <phase>process-resources</phase>
                <goals><goal>exec</goal></goals>
                <configuration><commandlineArgs>run --silent lint</commandlineArgs></configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- target/tarn-VERSION.tar.gz, which needs only a Java runtime. -->
    <profile>
      <id>archive</id>
      <activation><property><name>!quick</name></property></activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-assembly-plugin</artifactId>
            <version>3.8.0</version>
            <configuration>
              <descriptors><descriptor>../packaging/archive.xml</descriptor></descriptors>
              <finalName>tarn-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
              <tarLongFileMode>posix</tarLongFileMode>
            </configuration>
            <executions>
              <execution><phase>package</phase><goals><goal>single</goal></goals></execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- With PostgreSQL at hand, the tests that run a server run a second time on it. -->
    <profile>
      <id>postgresql</id>
      <activation><property><name>env.TARN_TEST_POSTGRES</name></property></activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>on-postgresql</id>
                <goals><goal>test</goal></goals>
                <configuration>
                  <groups>both-databases</groups>
                  <reportNameSuffix>postgresql</reportNameSuffix>
                  <systemPropertyVariables><tarn.test.database>postgresql</tarn.test.database></systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
