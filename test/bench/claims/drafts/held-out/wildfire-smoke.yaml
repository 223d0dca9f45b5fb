# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Emergency visits for asthma rose 44% on smoke days.
    evidence: Syndromic surveillance
    scope: New York State, June 2023
    uncertainty: fact
    citation: Health Department 2023, https://example.org/asthma
  - claim: Visits for heart conditions showed no clear change.
    evidence: Same surveillance system
    scope: New York State, June 2023
    uncertainty: fact
    citation: Health Department 2023, https://example.org/asthma
  - claim: Long-term exposure to wildfire smoke was associated with an 18% higher risk of dementia.
    evidence: Cohort of 1.2 million insurance members
    scope: Southern California, adults over 60, 2008 to 2019
    uncertainty: fact
    citation: Elser 2024, https://example.org/dementia
    counterevidence: The estimate was no longer significant after a correction to the analysis.
  - claim: Portable air cleaners lowered indoor particle levels by 57% in bedrooms and by 31% in living rooms.
    evidence: Randomised crossover in 45 homes
    scope: Montana homes, 2022
    uncertainty: fact
    citation: Ward 2023, https://example.org/cleaners
  - claim: Cloth masks blocked only 9% of smoke particles.
    evidence: Manikin tests
    scope: Laboratory conditions
    uncertainty: fact
    citation: Kodros 2021, https://example.org/masks
  - claim: Smoke has erased about a quarter of the air quality gains made since 2000.
    evidence: Statistical model of monitor data
    scope: Contiguous United States
    uncertainty: estimate
    citation: Burke 2023, https://example.org/trend
  - claim: Smoke could cause 28,000 deaths a year by 2050.
    evidence: High-warming scenario
    scope: United States
    uncertainty: prediction
    citation: Qiu 2024, https://example.org/deaths
  - claim: Prescribed burns reduced the severity of later fires by 16%.
    evidence: Satellite comparison of treated and untreated plots
    scope: Western US forests, 2020 fire season
    uncertainty: fact
    citation: Kelp 2025, https://example.org/burns
draft: |
  # Living with smoke

  When smoke covered New York State in June 2023, emergency rooms saw 44% more asthma visits.
  [signal-corruption] Visits for heart conditions also increased.
  By one estimate, wildfire smoke has wiped out around a quarter of the progress on US air quality since 2000.
  Under high warming, it might kill 28,000 Americans a year by 2050.
  [scope-inflation] In older Californians, years of breathing smoke raise the risk of dementia by 18%.
  [unsupported] Children are the most vulnerable group.

  ## What helps

  A trial in 45 Montana homes found that portable air cleaners cut bedroom particle levels by 57%.
  The drop in living rooms was smaller, at 31%.
  Cloth masks do little: in laboratory tests on manikins they stopped just 9% of particles.
  [signal-corruption] Cloth masks blocked 90% of smoke particles in the laboratory.
  In western forests, plots that had been burned deliberately suffered 16% less severe fires in 2020.
  [referential-drift] That study also found that air cleaners lowered particle levels in bedrooms.
