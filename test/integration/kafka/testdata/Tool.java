import java.util.Map;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** Does what kafka-go cannot. Usage: BROKER transact TOPIC, or BROKER delete TOPIC BEFORE_OFFSET. */
public class Tool {
  public static void main(String[] args) throws Exception {
    if (args[1].equals("delete")) {
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
        var before = RecordsToDelete.beforeOffset(Long.parseLong(args[3]));
        admin.deleteRecords(Map.of(new TopicPartition(args[2], 0), before)).all().get();
      }
      return;
    }
    Map<String, Object> config = Map.of("bootstrap.servers", args[0], "transactional.id", args[2]);
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      for (String body : new String[] {"kept 1", "aborted 1", "kept 2", "aborted 2"}) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(args[2], body)).get();
        if (body.startsWith("kept")) {
          producer.commitTransaction();
        } else {
          producer.abortTransaction();
        }
      }
    }
  }
}
