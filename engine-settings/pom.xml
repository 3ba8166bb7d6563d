<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.outrider</groupId>
    <artifactId>outrider</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>engine-settings</artifactId>
  <description>The engine's settings and the broker's, defined once for both hosts</description>

  <dependencies>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>read-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>setup</artifactId>
    </dependency>
  </dependencies>
</project>
