<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.outrider</groupId>
    <artifactId>outrider</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>store-port</artifactId>
  <description>What the product asks of an object store, and how a back end is found and set up</description>

  <dependencies>
    <dependency>
      <groupId>dev.outrider</groupId>
      <artifactId>base</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- For the tests of the back ends. -->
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
