# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Text message reminders raised flu vaccination from 29.4% to 31.5%.
    evidence: Randomised megastudy, main analysis
    scope: 690,000 pharmacy customers in the United States, autumn 2020
    uncertainty: fact
    citation: Milner et al. 2022, https://example.org/megastudy
  - claim: The best message, which said that a dose was waiting, raised uptake by 2.9 percentage points.
    evidence: Comparison of 22 message designs
    scope: 690,000 pharmacy customers in the United States, autumn 2020
    uncertainty: fact
    citation: Milner et al. 2022, https://example.org/megastudy
  - claim: Humorous messages performed no better than plain ones.
    evidence: Figure 2
    scope: 690,000 pharmacy customers in the United States, autumn 2020
    uncertainty: fact
    citation: Milner et al. 2022, https://example.org/megastudy
  - claim: A $25 payment increased vaccination by 4.2 percentage points.
    evidence: Randomised trial
    scope: 8,286 adults in Sweden, 2021
    uncertainty: fact
    citation: Campos 2021, https://example.org/payment
    counterevidence: A similar trial in California found no effect of payments.
  - claim: People who trusted their doctor were more likely to be vaccinated.
    evidence: Odds ratio 2.4 in a telephone survey
    scope: Adults over 65 in France
    uncertainty: fact
    citation: Roux 2020, https://example.org/trust
  - claim: Each additional vaccination obtained by text cost about $4.
    evidence: Authors' calculation from messaging fees
    scope: US pharmacy chain
    uncertainty: estimate
    citation: Milner et al. 2022, https://example.org/megastudy
  - claim: Uptake was 74% among people over 65 and 37% among adults under 50.
    evidence: National immunisation survey
    scope: United States, 2023 season
    uncertainty: fact
    citation: https://example.org/coverage
  - claim: The effect of reminders may fade when they are repeated every year.
    evidence: Second-season follow-up with a small sample
    scope: One health system
    uncertainty: interpretation
    citation: https://example.org/fade
draft: |
  # Nudging people to get a flu shot

  In the autumn of 2020, researchers ran a huge experiment on 690,000 US pharmacy customers.
  Sending a text reminder lifted the vaccination rate from 29.4% to 31.5%.
  Of the 22 designs they compared, the winner told people that a dose was waiting for them, and it added 2.9 percentage points.
  [signal-corruption] Jokes made the messages more effective than plain ones.
  The authors reckon that every extra vaccination cost roughly $4.
  [unsupported] Reminders sent in the morning worked best.

  ## Money and trust

  [data-gap] In Sweden, paying people $25 pushed vaccination up by 4.2 percentage points.
  A French survey of over-65s found higher odds of vaccination among those who trusted their doctor.
  [scope-inflation] Building trust in doctors raises vaccination among older French adults.

  ## Who is still missed

  [-] There is a long way to go.
  In the 2023 season, 74% of Americans over 65 were vaccinated.
  [signal-corruption] Among adults under 50, uptake was 74%.
  [scope-inflation] Reminders stop working when they are repeated every year.
  Only 37% of American adults under 50 got the vaccine that season.
