<!-- For Hudi on Spark against a stock HBase: put this folder before the bundle on the class path.
     The bundle names its cell codec by a relocated class that the server lacks. A blank codec
     would be dropped when this file is read, so it is spelled as a variable that expands to nothing. -->
<configuration>
  <property><name>hbase.client.rpc.codec</name><value>${env.LAKEDEX_UNSET:-}</value></property>
  <property><name>hbase.defaults.for.version.skip</name><value>true</value></property>
  <property><name>hbase.client.retries.number</name><value>3</value></property>
</configuration>
