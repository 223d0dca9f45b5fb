# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Teenagers who used phones in bed slept 38 minutes less per night.
    evidence: Wrist actigraphy over 14 nights
    scope: 1,120 Norwegian students aged 15 to 17
    uncertainty: fact
    citation: Hauge et al. 2023, https://example.org/teens
  - claim: Heavy social media use was linked to more depressive symptoms in girls, but not in boys.
    evidence: Cross-sectional questionnaire
    scope: 1,120 Norwegian students aged 15 to 17
    uncertainty: fact
    citation: Hauge et al. 2023, https://example.org/teens
  - claim: Blue-light filters did not improve sleep onset.
    evidence: Randomised crossover trial, difference of 2 minutes
    scope: 167 adults aged 18 to 24
    uncertainty: fact
    citation: Dale 2021, https://example.org/filters
  - claim: A one-week ban on phones in the bedroom lengthened sleep by 21 minutes.
    evidence: Randomised trial
    scope: 63 Australian teenagers
    uncertainty: fact
    citation: Bartel 2019, https://example.org/ban
    counterevidence: Only 26% of those invited agreed to take part.
  - claim: Delaying the school start by 55 minutes was followed by 34 more minutes of sleep.
    evidence: Before and after comparison
    scope: Two Seattle high schools, 2017
    uncertainty: fact
    citation: Dunster 2018, https://example.org/seattle
  - claim: Median grades were 4.5% higher after the change.
    evidence: Biology class records
    scope: Two Seattle high schools, 2017
    uncertainty: fact
    citation: Dunster 2018, https://example.org/seattle
  - claim: About 70% of high school students sleep less than eight hours on school nights.
    evidence: National youth survey
    scope: United States, 2021
    uncertainty: estimate
    citation: https://example.org/yrbs
  - claim: Displacement of sleep time, rather than light, is the more plausible mechanism.
    evidence: Narrative review
    scope: Adolescents
    uncertainty: interpretation
    citation: Bauducco 2024, https://example.org/review
draft: |
  # Are phones stealing teenagers' sleep?

  Roughly seven in ten American high schoolers get under eight hours on a school night.
  [-] Phones are the usual suspect.

  Norwegian researchers fitted 1,120 students with wrist sensors for two weeks.
  Those who took their phones to bed slept, on average, 38 minutes less each night.
  [scope-inflation] Using a phone in bed costs teenagers 38 minutes of sleep a night.
  Among girls, though not boys, heavy use of social media was associated with more symptoms of depression.
  [signal-corruption] Boys who used social media heavily had more depressive symptoms.

  ## What works

  Blue-light filters don't seem to: in a trial of 167 young adults, they made no difference to how quickly people fell asleep.
  That fits a recent review, which argues that phones probably displace sleep time rather than acting through light.
  [data-gap] When 63 Australian teenagers kept phones out of the bedroom for a week, they slept 21 minutes longer.

  After two Seattle high schools pushed their start back by 55 minutes, students slept 34 minutes more.
  [scope-inflation] The later start caused grades to rise by 4.5%.
  [signal-corruption] Seattle's students gained 55 minutes of sleep.
  [unsupported] Teachers also reported fewer discipline problems.
  [citation-mismatch] Blue-light filters did not improve sleep onset (Hauge et al., 2023).
