<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.outrider</groupId>
    <artifactId>outrider</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>disk-cache</artifactId>
  <description>Keeps downloaded ranges on a local disk, in a hard limit</description>

  <dependencies>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>chunk-downloader</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>segment-format</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
