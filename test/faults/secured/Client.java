// Does with Kafka's own client what kafkajs cannot.
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.serialization.*;

public class Client {
  public static void main(String[] args) throws Exception {
    Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[1]));
    if (args[0].equals("quota")) limit(config, args[2], Double.parseDouble(args[3]));
    else produce(config, args[2], Path.of(args[3]));
  }

  static void limit(Map<String, Object> config, String user, double bytesPerSecond) throws Exception {
    var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.USER, user));
    var rate = new ClientQuotaAlteration.Op("consumer_byte_rate", bytesPerSecond);
    try (Admin admin = Admin.create(config)) {
      admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, List.of(rate)))).all().get();
    }
  }

  /** Each line is one batch: a codec, a key, and values in base 64. */
  static void produce(Map<String, Object> config, String topic, Path file) throws Exception {
    config.putAll(Map.of("batch.size", 1 << 20, "linger.ms", 10_000, "enable.idempotence", false));
    for (String line : Files.readAllLines(file)) {
      String[] words = line.split(" ");
      config.put("compression.type", words[0]);
      try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer())) {
        for (int i = 2; i < words.length; i++)
          producer.send(new ProducerRecord<>(topic, words[1], Base64.getDecoder().decode(words[i])));
      }
    }
  }
}
