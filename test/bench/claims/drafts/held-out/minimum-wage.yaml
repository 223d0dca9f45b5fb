# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: The minimum wage increase raised hourly pay for low-wage workers by 6.8%.
    evidence: Bunching estimator across 138 state-level changes
    scope: United States, 1979 to 2016
    uncertainty: fact
    citation: Cengel et al. 2019, https://example.org/bunching
  - claim: The number of low-wage jobs was essentially unchanged five years later.
    evidence: Missing jobs matched by excess jobs
    scope: United States, 1979 to 2016
    uncertainty: fact
    citation: Cengel et al. 2019, https://example.org/bunching
  - claim: Hours worked in low-wage jobs fell by 7% when the wage rose to $13.
    evidence: State payroll records
    scope: Seattle, 2016
    uncertainty: fact
    citation: Jardine 2018, https://example.org/seattle
    counterevidence: The data exclude employers with several locations.
  - claim: Restaurant prices rose 1.5% after a 25% rise in the minimum wage.
    evidence: 884 online menus
    scope: San Jose, 2013
    uncertainty: fact
    citation: Allegra 2018, https://example.org/menus
  - claim: States with higher minimum wages had lower suicide rates among adults without a degree.
    evidence: Panel regression
    scope: US states, 1990 to 2015
    uncertainty: fact
    citation: Kaufer 2020, https://example.org/health
  - claim: A $15 federal minimum would lift 900,000 people out of poverty and eliminate 1.4 million jobs.
    evidence: Budget office central projection
    scope: United States, 2025
    uncertainty: prediction
    citation: Budget Office 2021, https://example.org/cbo
  - claim: Germany's minimum wage moved workers to more productive firms.
    evidence: Linked employer and employee data
    scope: Germany, 2015
    uncertainty: fact
    citation: Dustin 2022, https://example.org/germany
  - claim: Teen employment may be more sensitive than adult employment.
    evidence: Review of 70 papers
    scope: United States
    uncertainty: interpretation
    citation: Neumann 2022, https://example.org/review
draft: |
  # Does a higher minimum wage cost jobs?

  The broadest US study pooled 138 state-level increases between 1979 and 2016.
  Pay for low-wage workers went up 6.8% an hour.
  Five years on, there were about as many low-wage jobs as before.
  [signal-corruption] The number of low-wage jobs shrank over the next five years.

  [data-gap] In Seattle, low-wage hours dropped 7% once the minimum hit $13.
  [citation-mismatch] Restaurant prices in San Jose rose 1.5% (Jardine, 2018).
  A review of 70 papers suggests that teenagers' jobs might be more sensitive than adults'.

  ## Beyond jobs

  In Germany, the minimum wage shifted workers toward more productive companies.
  Among American adults with no degree, suicide was less common in states with a higher minimum wage.
  [scope-inflation] Raising the minimum wage prevents suicides among adults without a degree.
  [unsupported] Employee turnover also falls sharply.

  ## A federal $15

  The budget office projects that it would take 900,000 people out of poverty, at the cost of 1.4 million jobs.
  [signal-corruption] It projects that 1.4 million people would be lifted out of poverty.
  [-] The trade-off is real.
