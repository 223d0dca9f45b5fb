# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Self-reported burnout fell from 41% to 29% during the four-day week trial.
    evidence: "Table 3: burnout prevalence 41% at baseline and 29% at month six"
    scope: 2,140 employees at 38 Irish firms, 2023
    uncertainty: fact
    citation: Brennan et al. 2024, https://example.org/fdw-ireland
  - claim: Company revenue was unchanged over the trial period.
    evidence: '"Revenue, weighted by size, moved by less than 1%"'
    scope: 2,140 employees at 38 Irish firms, 2023
    uncertainty: fact
    citation: Brennan et al. 2024, https://example.org/fdw-ireland
  - claim: Sick days per employee dropped by 18%.
    evidence: Payroll records, section 4.2
    scope: 2,140 employees at 38 Irish firms, 2023
    uncertainty: fact
    citation: Brennan et al. 2024, https://example.org/fdw-ireland
    counterevidence: Sick days also fell by 11% at comparison firms that kept five days.
  - claim: Thirty-three of the 38 firms kept the four-day schedule after the trial ended.
    evidence: Follow-up survey of managers
    scope: 2,140 employees at 38 Irish firms, 2023
    uncertainty: fact
    citation: Brennan et al. 2024, https://example.org/fdw-ireland
  - claim: Shorter working hours were associated with longer sleep.
    evidence: Regression on time-use diaries, b = 0.21
    scope: 860 Swedish nurses, 2019
    uncertainty: fact
    citation: Lindgren 2020, https://example.org/nurses-sleep
  - claim: The reduction in staff turnover was not statistically significant.
    evidence: Hazard ratio 0.91, 95% CI 0.74 to 1.12
    scope: 860 Swedish nurses, 2019
    uncertainty: fact
    citation: Lindgren 2020, https://example.org/nurses-sleep
  - claim: Covering the shorter shifts raised wage costs by 22%.
    evidence: The hospital hired 17 additional nurses
    scope: One Gothenburg hospital
    uncertainty: fact
    citation: Gothenburg city audit, https://example.org/audit
  - claim: A national four-day week would cost the health service about €1.4 billion a year.
    evidence: Treasury model, central scenario
    scope: Ireland, 2025 prices
    uncertainty: estimate
    citation: Department of Finance 2025, https://example.org/costing
  - claim: Gains in productivity probably come from cutting meetings.
    evidence: Interviews with 24 managers
    scope: Irish trial firms
    uncertainty: interpretation
    citation: Brennan et al. 2024, https://example.org/fdw-ireland
draft: |
  # Does the four-day week work?

  [-] The idea has moved from the fringe to the boardroom, so what does the evidence say?

  ## The Irish trial

  In 2023, 38 Irish firms with 2,140 employees tried a four-day week.
  The share of staff who said they were burned out went from 41% to 29%.
  Revenue did not change.
  [data-gap] Employees also took 18% fewer sick days.
  When the trial was over, 33 of the 38 companies stuck with the new schedule.
  [unsupported] Customers noticed no difference in response times.
  Interviews with managers suggest that the productivity gains may come from having fewer meetings.
  [signal-corruption] Burnout stood at 29% at baseline and 41% after six months.

  ## Hospitals are harder

  [-] Shift work tells a different story.
  Among 860 Swedish nurses, those who worked shorter hours tended to sleep longer.
  [scope-inflation] In other words, cutting hours gives nurses more sleep.
  [signal-corruption] Shorter hours also reduced staff turnover.
  At one hospital in Gothenburg, the wage bill rose 22% to cover the shorter shifts.
  It had to take on 17 extra nurses.

  ## The cost

  Ireland's Department of Finance estimates that a national scheme would cost the health service roughly €1.4 billion annually.
  [scope-inflation] Any employer that adopts the schedule will see burnout fall.
  [-] The picture, then, is mixed.
