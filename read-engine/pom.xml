<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.outrider</groupId>
    <artifactId>outrider</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>read-engine</artifactId>
  <description>Readers, streams and the working set behind one facade, for both hosts</description>

  <dependencies>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>batch-cache</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>disk-cache</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>metastore</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>chunk-downloader</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.jimfs</groupId>
      <artifactId>jimfs</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The virtual bucket serves the plugin's tests too. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
