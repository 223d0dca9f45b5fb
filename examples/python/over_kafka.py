"""Publishes a run to Kafka, receives its envelope from Redis and checks its digest, with no gateway.

export $(npm run --silent stack -- env)
npx handoff serve &
python examples/python/over_kafka.py
"""

import json
import os
import secrets
import sys
import time
import uuid
from urllib.parse import quote, urlsplit

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient, record_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from redis import Redis

from handoff_ledger import Envelope, envelope_digest

ledger = urlsplit(os.environ["HANDOFF_LEDGER"])
prefix = ledger.path.strip("/") or "handoff"
topic = f"{prefix}.events"
registry = SchemaRegistryClient({"url": os.environ["HANDOFF_REGISTRY"]})
redis = Redis.from_url(os.environ["HANDOFF_REDIS"], decode_responses=True)
producer = Producer(
    {"bootstrap.servers": ledger.netloc, "partitioner": "murmur2_random", "enable.idempotence": True}
)
run = f"python-{uuid.uuid4()}"


def log(kind, actor, **fields):
    """Returns the run's partition, once the event is acknowledged."""
    schema = registry.get_latest_version("handoff." + kind.title().replace(".", "")).schema
    settings = {"auto.register.schemas": False, "use.latest.version": True}
    serialize = AvroSerializer(
        registry, schema, conf=settings | {"subject.name.strategy": record_subject_name_strategy}
    )
    event = {
        "type": kind,
        "run": run,
        "id": secrets.token_hex(7),
        "actor": actor,
        "salt": secrets.token_urlsafe(16),
    }
    value = serialize(event | fields, SerializationContext(topic, MessageField.VALUE))
    reports = []
    producer.produce(topic, value, key=run, on_delivery=lambda *report: reports.append(report))
    producer.flush()
    error, message = reports[0]
    if error:
        raise KafkaException(error)
    return message.partition()


def wait_for(partition, handoff, states):
    """Returns the handoff's status and envelope, once it is in one of these states."""
    base, name = f"{prefix}:{{{partition}}}", f"{quote(run, safe='')}:{quote(handoff, safe='')}"
    for _ in range(300):
        reads = redis.pipeline().hget(f"{base}:projector", "ready")
        reads.hget(f"{base}:handoffs:{quote(run, safe='')}", name).get(f"{base}:envelope:{name}")
        ready, status, envelope = reads.execute()
        if ready == "1" and status and json.loads(status)["state"] in states:
            return json.loads(status), envelope and json.loads(envelope)
        time.sleep(0.1)
    sys.exit("timed out; is a projector running?")


def sealed_digest(partition, offset, handoff):
    """Redis only says where the seal is. The digest that counts is the one in the log."""
    consumer = Consumer({"bootstrap.servers": ledger.netloc, "group.id": run, "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, partition, offset)])
    message = consumer.poll(30)
    consumer.close()
    if message is None or message.error():
        sys.exit("cannot read the seal")
    seal = AvroDeserializer(registry)(message.value(), SerializationContext(topic, MessageField.VALUE))
    return (seal["type"], seal["run"], seal.get("handoff")) == ("handoff.sealed", run, handoff) and seal[
        "digest"
    ]


call = {
    "kind": "call",
    "callId": "c1",
    "tool": "pytest",
    "arguments": json.dumps({"repeat": 20, "only": "café"}),
}
log("run.started", "user", objective="Fix the flaky checkout test")
log("constraint", "user", text="Do not change the public API")
log("turn", "lead", role="assistant", parts=[call])
log("finding", "lead", claim="It fails 3 runs in 20", provenance="observed")
partition = log("handoff.requested", "lead", id="h1", to="kafka-coder", shape="downshift")

status, envelope = wait_for(partition, "h1", {"offered", "refused"})
if status["state"] == "refused":
    sys.exit(status["message"])
digest = envelope_digest(Envelope(envelope))
if digest != sealed_digest(partition, status["offset"], "h1"):
    sys.exit("the envelope is not the one that was sealed")

log("handoff.accepted", "kafka-coder", id="a1", handoff="h1", digest=digest)
status, _ = wait_for(partition, "h1", {"accepted", "declined"})
if status["event"] != "a1":
    sys.exit("another worker settled it")
print(json.dumps(envelope, indent=2))
