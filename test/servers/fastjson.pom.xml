<!-- The JSON library of most warehouses' interceptors. It runs beside the jars of flume.pom.xml. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>fastjson</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>com.alibaba</groupId><artifactId>fastjson</artifactId><version>1.2.62</version></dependency>
  </dependencies>
</project>
