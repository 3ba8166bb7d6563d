<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.outrider</groupId>
    <artifactId>outrider</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>memory-broker</artifactId>
  <description>One hard byte budget and the off-heap pages behind it</description>

  <dependencies>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>base</artifactId>
    </dependency>
  </dependencies>
</project>
