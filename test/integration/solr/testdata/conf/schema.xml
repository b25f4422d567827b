<schema name="logs" version="1.6">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true"/>
  <fieldType name="binary" class="solr.BinaryField"/>
  <field name="id" type="string" required="true"/>
  <field name="_version_" type="long"/>
  <field name="message" type="string"/>
  <field name="tags" type="string" multiValued="true"/>
  <field name="size" type="long"/>
  <field name="time" type="date"/>
  <dynamicField name="extra_*" type="string"/>
  <dynamicField name="*_bytes" type="binary"/>
  <uniqueKey>id</uniqueKey>
</schema>
