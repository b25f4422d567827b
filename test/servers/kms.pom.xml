<!-- Hadoop's key server, for encryption zones. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>kms</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-kms</artifactId><version>3.4.2</version></dependency>
  </dependencies>
</project>
