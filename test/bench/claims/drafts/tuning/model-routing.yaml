# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Escalating from a small model to a large one with the full trajectory recovered 47% of the quality gap.
    evidence: Table 2, raw interface
    scope: SWE-bench Verified, Claude model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: Dropping the trajectory recovered 64% of the quality gap on escalation.
    evidence: Table 2, workspace edits were kept
    scope: SWE-bench Verified, Claude model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: Dropping the trajectory recovered 28% of the quality gap on downshift.
    evidence: Table 3
    scope: SWE-bench Verified, Claude model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: Raw escalation cost $1.61 per task, while starting with the large model cost $0.72.
    evidence: Table 2, mean cost
    scope: SWE-bench Verified, Claude model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: The study made 58,000 agent runs and used 36 billion tokens.
    evidence: Section 3
    scope: SWE-bench Verified, two model families
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: The weak model's wrong guesses may anchor the strong model.
    evidence: Discussion; not tested directly
    scope: Coding tasks
    uncertainty: interpretation
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: Later switches were associated with lower recovery.
    evidence: Figure 5
    scope: SWE-bench Verified, Claude model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
    counterevidence: The trend was absent for the GPT pair.
  - claim: Summarising before the switch had no significant effect on pass rate.
    evidence: Difference of 0.8 points, confidence interval includes zero
    scope: SWE-bench Verified, GPT model pair
    uncertainty: fact
    citation: Ganz et al. 2026, arXiv preprint, https://example.org/tax
  - claim: Routing could save large fleets 20 to 30% of their inference spend.
    evidence: Back-of-envelope calculation
    scope: Fleets with mostly easy tasks
    uncertainty: estimate
    citation: https://example.org/blog/routing
draft: |
  # The price of switching models mid-task

  Many teams start a task on a cheap model and call in a stronger one when it gets stuck.
  A new preprint by Ganz and colleagues puts that habit to the test on SWE-bench Verified, with 58,000 agent runs in total.

  ## Escalation

  With the Claude pair, handing the large model the whole trajectory closed less than half of the quality gap (47%).
  It was also expensive: each task cost $1.61, more than twice the $0.72 of simply starting with the large model.
  Surprisingly, throwing the trajectory away worked better, recovering 64% of the gap.
  The authors speculate that the strong model gets anchored on the weak model's mistaken guesses, though they did not test this.
  [scope-inflation] Switching later reduces how much quality you recover.
  [signal-corruption] Starting with the large model cost $1.61 per task.

  ## Downshift

  Going the other way, discarding the trajectory recovered only 28% of the gap.
  [signal-corruption] On downshift, dropping the trajectory won back 64% of the gap.
  [signal-corruption] For the GPT pair, a summary written before the switch raised the pass rate.
  [unsupported] The effect was largest on tasks involving Django.

  ## In practice

  By one rough calculation, fleets whose tasks are mostly easy might trim inference spending by 20 to 30% through routing.
  [scope-inflation] Routing saves fleets 30% of their inference spend.
  [signal-corruption] The study consumed 36 million tokens.
  [-] Measure before you switch.
