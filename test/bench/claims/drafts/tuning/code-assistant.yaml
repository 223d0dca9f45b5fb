# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Developers with the assistant finished the task 26% faster than the control group.
    evidence: Randomised experiment, median 71 against 96 minutes
    scope: 190 professional developers writing an HTTP server in JavaScript
    uncertainty: fact
    citation: Fontaine et al. 2024, https://example.org/speed
  - claim: Experienced maintainers took 19% longer when they used AI tools.
    evidence: 246 issues, randomised by issue
    scope: 16 maintainers of large open-source projects, 2025
    uncertainty: fact
    citation: Holt 2025, https://example.org/maintainers
  - claim: The maintainers believed that the tools had made them 20% faster.
    evidence: Post-study questionnaire
    scope: 16 maintainers of large open-source projects, 2025
    uncertainty: fact
    citation: Holt 2025, https://example.org/maintainers
  - claim: Higher assistant usage was associated with more code churn.
    evidence: Lines reverted within two weeks, 153 million changed lines
    scope: Commercial repositories, 2020 to 2024
    uncertainty: fact
    citation: CodeLens report, https://example.org/churn
  - claim: Generated code contained a security flaw in 40% of C samples and 24% of Python samples.
    evidence: Static analysis of 1,689 programs
    scope: Security-sensitive prompts, one 2022 model
    uncertainty: fact
    citation: Rahimi 2022, https://example.org/security
    counterevidence: Newer models produced fewer flaws in a 2024 replication.
  - claim: The study detected no difference in test pass rates between the groups.
    evidence: 78% against 76%, p = 0.7
    scope: 190 professional developers writing an HTTP server in JavaScript
    uncertainty: fact
    citation: Fontaine et al. 2024, https://example.org/speed
  - claim: Junior developers seem to benefit most.
    evidence: Subgroup analysis that was not preregistered
    scope: 190 professional developers writing an HTTP server in JavaScript
    uncertainty: interpretation
    citation: Fontaine et al. 2024, https://example.org/speed
  - claim: Licences cost $19 per user per month.
    evidence: Price list
    scope: Business plan, 2025
    uncertainty: fact
    citation: https://example.org/pricing
draft: |
  # Should we buy coding assistants?

  [-] The research points in two directions.

  In one experiment, 190 professional developers were asked to write an HTTP server in JavaScript.
  The group with an assistant was done 26% sooner, taking a median of 71 minutes rather than 96.
  [signal-corruption] They also passed more tests.
  The benefit appears to be largest for junior developers.
  [referential-drift] The same experiment found that experienced maintainers took 19% longer with AI tools.

  A 2025 study of 16 open-source maintainers found that AI tools slowed them down by 19%.
  Yet the maintainers themselves thought they had been 20% faster.

  ## Risks

  [scope-inflation] In commercial repositories, heavy use of assistants leads to more code churn.
  [signal-corruption] With security-sensitive prompts, 40% of the Python samples from a 2022 model had a flaw, although newer models produced fewer.
  [unsupported] Several vendors now offer indemnity against copyright claims.

  ## Cost

  The business plan is $19 a month for each user.
  [scope-inflation] Assistants make all developers 26% faster.
  [-] We suggest starting with a small pilot.
