<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the driver, so that Maven can fetch it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>firesteel</groupId>
  <artifactId>smoke</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>flight-sql-jdbc-driver</artifactId>
      <version>18.3.0</version>
    </dependency>
  </dependencies>
</project>
