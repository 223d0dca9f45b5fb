# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Picking robots increased throughput from 92 to 131 items per worker-hour.
    evidence: Warehouse management system logs
    scope: Rotterdam warehouse, 12-week pilot in 2025
    uncertainty: fact
    citation: https://example.org/ops/pilot
  - claim: Picking errors fell by 40% on the day shift and by 15% on the night shift.
    evidence: Quality audits
    scope: Rotterdam warehouse, 12-week pilot in 2025
    uncertainty: fact
    citation: https://example.org/ops/pilot
  - claim: The robots were out of service for 7% of scheduled hours.
    evidence: Maintenance tickets, mostly battery faults
    scope: Rotterdam warehouse, 12-week pilot in 2025
    uncertainty: fact
    citation: https://example.org/ops/pilot
  - claim: The change in injury rates was too small to be statistically significant.
    evidence: 4 injuries against 6 in the previous 12 weeks
    scope: Rotterdam warehouse, 12-week pilot in 2025
    uncertainty: fact
    citation: https://example.org/ops/pilot
  - claim: Workers who received the full training reported higher job satisfaction.
    evidence: Survey of 88 workers
    scope: Rotterdam warehouse, 12-week pilot in 2025
    uncertainty: fact
    citation: https://example.org/ops/survey
  - claim: The investment should pay back in about 30 months.
    evidence: Finance model at current volumes
    scope: Rotterdam warehouse
    uncertainty: prediction
    citation: https://example.org/finance/robots
    counterevidence: The model leaves out the cost of replacing batteries.
  - claim: The robots cannot handle items heavier than 12 kg.
    evidence: Vendor specification
    scope: Model R4
    uncertainty: fact
    citation: https://example.org/vendor/r4
  - claim: The Lyon warehouse would need new flooring, at a cost of €420,000.
    evidence: Contractor's quote
    scope: Lyon warehouse
    uncertainty: fact
    citation: https://example.org/ops/lyon
  - claim: The union has agreed to a second pilot, provided that no jobs are cut before 2027.
    evidence: Minutes of the works council
    scope: Netherlands
    uncertainty: fact
    citation: https://example.org/hr/minutes
draft: |
  # Robot picking pilot in Rotterdam

  [-] This memo reports the results and asks for a decision.

  During the 12-week pilot, throughput climbed from 92 items per worker-hour to 131.
  Quality audits showed 40% fewer picking errors on the day shift.
  [signal-corruption] On the night shift, errors were down 40%.
  [signal-corruption] Injury rates fell.
  Downtime took up 7% of the robots' scheduled hours, mainly because of battery faults.
  Anything over 12 kg is too heavy for the R4.
  [scope-inflation] Full training made workers more satisfied with their jobs.
  [unsupported] Energy use was lower than the vendor had promised.

  ## Rolling it out

  [data-gap] Finance expects the Rotterdam investment to pay for itself in around 30 months.
  A contractor has quoted €420,000 for the new floor that Lyon would need.
  [data-gap] The union has agreed to a second pilot.
  [-] We would like a decision by the end of the month.
