<!-- Kite Morphlines, which Flume's morphline interceptor needs beside the jars of flume.pom.xml. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>morphline</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.kitesdk</groupId><artifactId>kite-morphlines-json</artifactId><version>1.1.0</version>
      <exclusions>
        <exclusion><groupId>com.fasterxml.jackson.core</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.google.guava</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.slf4j</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
