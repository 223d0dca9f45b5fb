// Forbids topic settings as hosted brokers do. The start of a topic's name picks the rule.
import java.util.*;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

public class HostedPolicy implements CreateTopicPolicy {
  static final List<String> FIXED =
      List.of("unclean.leader.election.enable", "min.insync.replicas", "segment.ms", "compression.type");

  public void validate(RequestMetadata request) {
    for (String name : request.configs().keySet()) {
      if (request.topic().startsWith("naming") && FIXED.contains(name))
        throw new PolicyViolationException("Config property '" + name + "' cannot be set.");
      if (request.topic().startsWith("terse") && FIXED.contains(name))
        throw new PolicyViolationException("Not allowed.");
      if (request.topic().startsWith("finite") && name.equals("retention.ms"))
        throw new PolicyViolationException("Records are kept for 90 days at most.");
    }
  }

  public void configure(Map<String, ?> configs) {}

  public void close() {}
}
