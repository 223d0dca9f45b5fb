# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: The attacker gained access through a leaked contractor token.
    evidence: Audit log shows the token's first use from an unknown address on 2 May
    scope: Build system, May 2025
    uncertainty: fact
    citation: https://example.org/ir/timeline
  - claim: The intrusion went undetected for 11 days.
    evidence: First use on 2 May, alert on 13 May
    scope: Build system, May 2025
    uncertainty: fact
    citation: https://example.org/ir/timeline
  - claim: The attacker cloned 46 private repositories and modified 3.
    evidence: Git server logs
    scope: Build system, May 2025
    uncertainty: fact
    citation: https://example.org/ir/timeline
  - claim: There is no evidence that customer data was accessed.
    evidence: Review of database access logs
    scope: Production databases, 2 to 13 May
    uncertainty: fact
    citation: https://example.org/ir/forensics
    counterevidence: Logs for two of the eleven days had already been deleted.
  - claim: The attacker is probably the group known as Grey Heron.
    evidence: Overlap in tooling and infrastructure
    scope: This incident
    uncertainty: interpretation
    citation: Corvid Security report, https://example.org/corvid
  - claim: All 1,240 build secrets were rotated within 36 hours of detection.
    evidence: Vault audit trail
    scope: Build system
    uncertainty: fact
    citation: https://example.org/ir/response
  - claim: Hardware keys are now required for employees, but not yet for contractors.
    evidence: Policy change of 1 June
    scope: Company staff
    uncertainty: fact
    citation: https://example.org/ir/response
  - claim: The response cost approximately $850,000.
    evidence: Invoices and staff time
    scope: May to July 2025
    uncertainty: estimate
    citation: https://example.org/ir/cost
  - claim: Repositories with branch protection were less likely to be modified.
    evidence: 0 of 31 protected against 3 of 15 unprotected
    scope: The 46 cloned repositories
    uncertainty: fact
    citation: https://example.org/ir/forensics
draft: |
  # Report on the May 2025 build system intrusion

  ## What happened

  An attacker got into the build system using a contractor's token that had leaked.
  The token was first used on 2 May, and no alert was raised until 13 May.
  That left the intruder unnoticed for eleven days.
  [signal-corruption] In that time 46 private repositories were modified.
  None of the 31 repositories with branch protection was modified, compared with 3 of the 15 without it.
  [scope-inflation] The attack was carried out by the group Grey Heron.

  ## Impact

  [data-gap] Our review of production database logs found no evidence that customer data was accessed.
  We estimate the cost of the response at about $850,000.
  [unsupported] Regulators were notified within 72 hours.

  ## What we changed

  [-] We acted on several fronts.
  Within 36 hours of detection we had rotated all 1,240 build secrets.
  [signal-corruption] Contractors are now required to use hardware keys.
  Since 1 June, employees have had to use hardware keys, though contractors do not yet.
  Corvid Security believes that Grey Heron is likely responsible, given the overlap in tooling and infrastructure.
