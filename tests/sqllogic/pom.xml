<!-- The jar that gives Apache Spark its Avro functions, for `make test-on-spark`. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>firesteel</groupId>
  <artifactId>avro-peer</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-avro_2.13</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
