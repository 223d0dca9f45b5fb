// Kafka Streams that decodes each record, hashes it and puts it in RocksDB. Prints records a second.
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

public class StreamsPeer {
  static final Map<Integer, GenericDatumReader<GenericRecord>> readers = new ConcurrentHashMap<>();
  static final AtomicLong startedAt = new AtomicLong();
  static CountDownLatch left;

  static class Store implements Processor<byte[], byte[], Void, Void> {
    KeyValueStore<byte[], byte[]> store;
    MessageDigest sha256;

    @Override
    public void init(ProcessorContext<Void, Void> context) {
      store = context.getStateStore("events");
      try {
        sha256 = MessageDigest.getInstance("SHA-256");
      } catch (NoSuchAlgorithmException error) {
        throw new IllegalStateException(error);
      }
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
      startedAt.compareAndSet(0, System.nanoTime());
      byte[] bytes = record.value();
      try {
        var decoder = DecoderFactory.get().binaryDecoder(bytes, 5, bytes.length - 5, null);
        GenericRecord event = readers.get(ByteBuffer.wrap(bytes).getInt(1)).read(null, decoder);
        store.put(sha256.digest(sha256.digest(event.toString().getBytes(StandardCharsets.UTF_8))), bytes);
      } catch (java.io.IOException error) {
        throw new java.io.UncheckedIOException(error);
      }
      left.countDown();
    }
  }

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[2]);
    int records = Integer.parseInt(args[3]);
    left = new CountDownLatch(records);
    try (var files = Files.newDirectoryStream(folder, "*.avsc")) {
      for (Path file : files) {
        int id = Integer.parseInt(file.getFileName().toString().replace(".avsc", ""));
        readers.put(id, new GenericDatumReader<>(new Schema.Parser().parse(file.toFile())));
      }
    }
    var bytes = Serdes.ByteArray();
    var topology = new Topology()
        .addSource("log", bytes.deserializer(), bytes.deserializer(), args[1] + ".events")
        .addProcessor("store", Store::new, "log")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("events"), bytes, bytes), "store");
    var settings = new Properties();
    settings.put("bootstrap.servers", args[0]);
    settings.put("application.id", args[1] + "-streams");
    settings.put("state.dir", folder.resolve("state").toString());
    // One thread, as the projector has, with the batching that the changelog needs to keep up.
    settings.put("num.stream.threads", "1");
    settings.put("producer.batch.size", "400000");
    var streams = new KafkaStreams(topology, settings);
    streams.setUncaughtExceptionHandler(error -> {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
      return null;
    });
    streams.start();
    left.await();
    System.out.println(records / ((System.nanoTime() - startedAt.get()) / 1e9));
    Runtime.getRuntime().halt(0);
  }
}
