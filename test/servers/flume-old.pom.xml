<!-- The API of Flume 1.6, the oldest against which an agent hosts classes. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>flume-old</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.flume</groupId><artifactId>flume-ng-core</artifactId><version>1.6.0</version></dependency>
  </dependencies>
</project>
