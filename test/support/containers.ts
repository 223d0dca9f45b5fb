// The three servers in containers, for machines where a Docker engine answers.
import { KafkaContainer } from "@testcontainers/kafka";
import { GenericContainer, getContainerRuntimeClient, Network, Wait } from "testcontainers";

export const hasContainerEngine = () =>
  getContainerRuntimeClient().then(
    () => true,
    () => false,
  );

export async function startContainers() {
  const network = await new Network().start();
  const [kafka, redis] = await Promise.all([
    new KafkaContainer("confluentinc/cp-kafka:8.3.0")
      .withNetwork(network)
      .withNetworkAliases("kafka")
      .withEnvironment({
        KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0",
        // One broker cannot hold the three replicas that transactions ask for by default.
        KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1",
        KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1",
        KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false",
      })
      .start(),
    new GenericContainer("redis:8.8").withExposedPorts(6379).start(),
  ]);
  const registry = await new GenericContainer("confluentinc/cp-schema-registry:8.3.0")
    .withNetwork(network)
    .withEnvironment({
      SCHEMA_REGISTRY_HOST_NAME: "registry",
      SCHEMA_REGISTRY_LISTENERS: "http://0.0.0.0:8081",
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: "PLAINTEXT://kafka:9092",
    })
    .withExposedPorts(8081)
    .withWaitStrategy(Wait.forHttp("/subjects", 8081))
    .withStartupTimeout(120_000)
    .start();
  const address = (container, port) => `${container.getHost()}:${container.getMappedPort(port)}`;
  return {
    ledger: `kafka://${address(kafka, 9093)}`,
    redis: `redis://${address(redis, 6379)}`,
    registry: `http://${address(registry, 8081)}`,
    async stop() {
      await Promise.all([registry, kafka, redis].map((container) => container.stop()));
      await network.stop();
    },
  };
}
