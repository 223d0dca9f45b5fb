# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Median read latency fell from 48 ms to 31 ms after the migration to Postgres 16.
    evidence: Grafana dashboard, weeks 10 to 14
    scope: Orders service, EU region
    uncertainty: fact
    citation: Platform review, https://example.org/wiki/pg16
  - claim: The 99th percentile of write latency rose from 210 ms to 260 ms.
    evidence: Grafana dashboard, weeks 10 to 14
    scope: Orders service, EU region
    uncertainty: fact
    citation: Platform review, https://example.org/wiki/pg16
  - claim: The cutover caused 14 minutes of downtime.
    evidence: Incident log INC-4412
    scope: Orders service, 9 March 2025
    uncertainty: fact
    citation: https://example.org/incidents/4412
  - claim: No orders were lost during the cutover.
    evidence: Reconciliation of 1.8 million rows against the payment ledger
    scope: Orders service, 9 March 2025
    uncertainty: fact
    citation: https://example.org/incidents/4412
  - claim: The slower writes are likely due to synchronous replication.
    evidence: Write latency returned to 215 ms when replication was switched to async in staging
    scope: Staging cluster
    uncertainty: interpretation
    citation: Platform review, https://example.org/wiki/pg16
  - claim: Monthly database spend dropped from $41,000 to $33,500.
    evidence: April invoice compared with February
    scope: Orders service, EU region
    uncertainty: fact
    citation: Finance export, https://example.org/finance/april
    counterevidence: The April invoice includes a one-off credit of $4,000.
  - claim: Migrating the US region will take six weeks.
    evidence: Plan by the platform team
    scope: US region
    uncertainty: prediction
    citation: https://example.org/wiki/roadmap
  - claim: Teams that used the new query linter had fewer slow-query alerts.
    evidence: 3.1 alerts a week against 7.4
    scope: 12 backend teams, Q1 2025
    uncertainty: fact
    citation: https://example.org/wiki/linter
  - claim: Connection pooling cut peak memory use by 35% on the primary and by 12% on the replicas.
    evidence: Node exporter metrics
    scope: Orders service, EU region
    uncertainty: fact
    citation: Platform review, https://example.org/wiki/pg16
draft: |
  # Postgres 16 migration: results for the EU orders service

  [-] This note sums up what we saw and what comes next.

  ## Performance

  Reads got faster: the median went from 48 ms to 31 ms.
  Writes were slower at the tail, with the 99th percentile climbing to 260 ms from 210 ms.
  [scope-inflation] Synchronous replication is the reason for the slower writes.
  In staging, switching replication to async brought write latency back to 215 ms.
  [signal-corruption] Connection pooling lowered peak memory by 12% on the primary and 35% on the replicas.

  ## Cutover

  On 9 March the service was down for 14 minutes while we cut over.
  We reconciled 1.8 million rows against the payment ledger and did not lose a single order.
  [unsupported] The rollback plan was rehearsed twice beforehand.

  ## Cost

  [data-gap] We now pay $33,500 a month for the database, down from $41,000.

  ## Next steps

  The platform team expects the US migration to take about six weeks.
  Across 12 backend teams, those using the query linter saw 3.1 slow-query alerts a week, compared with 7.4 for the rest.
  [scope-inflation] The linter prevents slow-query alerts.
  [signal-corruption] Median read latency in the US region fell to 31 ms.
  [-] Questions are welcome in the platform channel.
