<!-- Flume's JMS source, and an ActiveMQ client that still has javax.jms. They run beside the jars of flume.pom.xml. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>flume-jms</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.activemq</groupId><artifactId>activemq-client</artifactId><version>5.16.7</version></dependency>
    <dependency>
      <groupId>org.apache.flume.flume-ng-sources</groupId><artifactId>flume-jms-source</artifactId><version>1.11.0</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
