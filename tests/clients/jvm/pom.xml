<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the client, so that Maven can fetch it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>firesteel</groupId>
  <artifactId>smoke</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-connect-client-jvm_2.13</artifactId>
      <version>4.3.0</version>
    </dependency>
  </dependencies>
</project>
