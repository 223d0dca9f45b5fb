# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Structured handoffs kept 91% of the decision-relevant facts, and free-form summaries kept 68%.
    evidence: Figure 2, three relay hops
    scope: Multiple-choice tasks, GPT-4o agents
    uncertainty: fact
    citation: Ito and Marsh 2026, preprint, https://example.org/relay
  - claim: Accuracy declined with each additional relay hop.
    evidence: From 84% with one hop to 61% with five
    scope: Multiple-choice tasks, GPT-4o agents
    uncertainty: fact
    citation: Ito and Marsh 2026, preprint, https://example.org/relay
  - claim: Structured handoffs used 1.3 times as many tokens as summaries.
    evidence: Appendix C
    scope: Multiple-choice tasks, GPT-4o agents
    uncertainty: fact
    citation: Ito and Marsh 2026, preprint, https://example.org/relay
  - claim: A clarifying question at the boundary improved task success by 3.4 points.
    evidence: Mean over five benchmarks
    scope: Math, QA and code benchmarks
    uncertainty: fact
    citation: Novak et al. 2026, https://example.org/clarify
    counterevidence: On the code benchmark the gain was within noise.
  - claim: Verification failures made up 21% of the annotated errors, and specification failures made up 42%.
    evidence: 1,600 traces labelled by an LLM annotator
    scope: Seven open-source agent frameworks
    uncertainty: fact
    citation: Demir et al. 2025, https://example.org/taxonomy
  - claim: The LLM annotator agreed with humans at kappa 0.77.
    evidence: Calibration set of 150 traces
    scope: Seven open-source agent frameworks
    uncertainty: fact
    citation: Demir et al. 2025, https://example.org/taxonomy
  - claim: Longer system prompts correlated with higher failure rates.
    evidence: Spearman rho 0.34
    scope: Seven open-source agent frameworks
    uncertainty: fact
    citation: Demir et al. 2025, https://example.org/taxonomy
  - claim: Multi-agent systems consume roughly 15 times more tokens than chat.
    evidence: Internal measurements
    scope: One vendor's research product
    uncertainty: estimate
    citation: Vendor engineering blog, https://example.org/vendor
  - claim: Adding a reviewer agent did not improve factual accuracy.
    evidence: 72.1% with the reviewer and 72.4% without
    scope: 400 generated news summaries
    uncertainty: fact
    citation: Kaya 2025, https://example.org/reviewer
draft: |
  # Lost in the relay

  [-] Every handoff is a chance to drop something.

  A recent preprint tested GPT-4o agents on multiple-choice tasks.
  When agents passed structured records, 91% of the facts that mattered to the decision survived; with free-form summaries only 68% did.
  The more hops in the relay, the lower the accuracy, which slid from 84% at one hop to 61% at five.
  Structure is not free, since it took 1.3 times the tokens.
  [scope-inflation] Structured handoffs always preserve more facts, whatever the task.

  ## Where systems fail

  Demir and colleagues had an LLM label 1,600 traces from seven open-source frameworks.
  [signal-corruption] Verification failures accounted for 42% of the errors.
  The annotator's agreement with human labels was a kappa of 0.77.
  [scope-inflation] Long system prompts make agents fail more often.
  [citation-mismatch] Specification failures made up 42% of the errors ([source](https://example.org/relay)).

  ## What helps

  [data-gap] Across math, QA and code benchmarks, asking a clarifying question at the boundary raised success by 3.4 points.
  On 400 generated news summaries, a reviewer agent made no difference to factual accuracy.
  [unsupported] Human reviewers caught twice as many errors.
  One vendor estimates that its multi-agent research product uses about 15 times the tokens of a chat.
  [-] The lesson is to look at what crosses the boundary.
