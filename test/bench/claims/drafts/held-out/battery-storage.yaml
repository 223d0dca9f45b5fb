# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Lithium-ion pack prices fell 20% to $115 per kilowatt-hour.
    evidence: Annual price survey of 343 data points
    scope: Global volume-weighted average, 2024
    uncertainty: fact
    citation: Energy Finance survey, https://example.org/prices
  - claim: Packs cost $94 per kilowatt-hour in China and $139 in Europe.
    evidence: Regional breakdown
    scope: "2024"
    uncertainty: fact
    citation: Energy Finance survey, https://example.org/prices
  - claim: Batteries supplied 21% of evening peak demand on the record day.
    evidence: Grid operator data for 30 April
    scope: California, 2024
    uncertainty: fact
    citation: https://example.org/caiso
  - claim: Growth in battery capacity coincided with a 30% fall in gas generation in spring.
    evidence: Monthly generation statistics
    scope: California, 2022 to 2024
    uncertainty: fact
    citation: https://example.org/caiso
    counterevidence: Spring 2024 also had unusually high hydropower output.
  - claim: Fire incidents per installed gigawatt-hour dropped by 97%.
    evidence: Failure incident database
    scope: Grid batteries worldwide, 2018 to 2023
    uncertainty: fact
    citation: Power Research Institute, https://example.org/fires
  - claim: Sodium-ion cells retained 88% of their capacity after 3,000 cycles.
    evidence: Cycling at 25 °C
    scope: Laboratory coin cells
    uncertainty: fact
    citation: Wen 2024, https://example.org/sodium
  - claim: Pack prices are forecast to reach $69 per kilowatt-hour by 2030.
    evidence: Experience curve
    scope: Global average
    uncertainty: prediction
    citation: Energy Finance survey, https://example.org/prices
  - claim: Cell chemistry was not associated with failure rate.
    evidence: Root-cause analysis of 26 incidents
    scope: Grid batteries worldwide, 2018 to 2023
    uncertainty: fact
    citation: Power Research Institute, https://example.org/fires
  - claim: Most installed systems can discharge for no more than four hours.
    evidence: Project registry
    scope: United States, 2024
    uncertainty: fact
    citation: https://example.org/registry
draft: |
  # Batteries come of age

  Worldwide, the average lithium-ion pack got 20% cheaper in 2024, reaching $115 per kilowatt-hour.
  Chinese packs were cheaper still, at $94.
  [signal-corruption] European buyers paid $94 per kilowatt-hour.
  [scope-inflation] The average price will be $69 per kilowatt-hour by 2030.

  ## On the grid

  On 30 April 2024, batteries met a record 21% of California's evening peak.
  [scope-inflation] Batteries cut California's spring gas generation by 30%.
  Their main limit is duration: most US systems run for four hours at most.
  [unsupported] Texas has since overtaken California in new installations.

  ## Safety

  Between 2018 and 2023, the rate of fires per gigawatt-hour of grid batteries fell 97%.
  An analysis of 26 incidents found no link between cell chemistry and failures.
  [signal-corruption] Some cell chemistries had higher failure rates.

  ## What is next

  In the laboratory, sodium-ion coin cells still held 88% of their capacity after 3,000 cycles.
  [signal-corruption] They kept 88% of their capacity after 30,000 cycles.
  [-] That is worth watching.
