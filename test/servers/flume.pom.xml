<!-- The jars of Apache Flume 1.11, the oracle of the differential tests and the benchmark. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>flumec.test</groupId>
  <artifactId>flume</artifactId>
  <version>1</version>
  <properties>
    <flume>1.11.0</flume>
    <log4j>2.18.0</log4j>
  </properties>
  <dependencyManagement>
    <dependencies>
      <!-- These two give every library the version that Flume's distribution has. -->
      <dependency><groupId>org.apache.flume</groupId><artifactId>flume-parent</artifactId><version>${flume}</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>io.netty</groupId><artifactId>netty-bom</artifactId><version>4.1.72.Final</version><type>pom</type><scope>import</scope></dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <dependency><groupId>org.apache.flume</groupId><artifactId>flume-ng-node</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-sources</groupId><artifactId>flume-taildir-source</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-channels</groupId><artifactId>flume-file-channel</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-channels</groupId><artifactId>flume-spillable-memory-channel</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-sources</groupId><artifactId>flume-kafka-source</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-channels</groupId><artifactId>flume-kafka-channel</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume.flume-ng-sinks</groupId><artifactId>flume-ng-kafka-sink</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume</groupId><artifactId>flume-ng-environment-variable-config-filter</artifactId><version>${flume}</version></dependency>
    <dependency><groupId>org.apache.flume</groupId><artifactId>flume-ng-external-process-config-filter</artifactId><version>${flume}</version></dependency>
    <!-- Holds the UUID interceptor and the blob deserializer, which need nothing of Solr's. -->
    <dependency>
      <groupId>org.apache.flume.flume-ng-sinks</groupId><artifactId>flume-ng-morphline-solr-sink</artifactId><version>${flume}</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-core</artifactId><version>${log4j}</version></dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId><version>${log4j}</version></dependency>
  </dependencies>
</project>
