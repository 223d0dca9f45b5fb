# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Building permits in upzoned areas rose from 4,100 to 11,900 a year.
    evidence: Council consent records
    scope: Auckland, 2016 to 2021
    uncertainty: fact
    citation: Greenaway 2023, https://example.org/upzoning
  - claim: Rents were 26% lower than in a synthetic control city six years after the reform.
    evidence: Synthetic control model
    scope: Three-bedroom homes in Auckland
    uncertainty: estimate
    citation: Greenaway 2024, https://example.org/rents
    counterevidence: Another analysis that used a different control found a gap of only 6%.
  - claim: Townhouses made up 61% of the new permits, and apartments made up 14%.
    evidence: Council consent records
    scope: Auckland, 2021
    uncertainty: fact
    citation: Greenaway 2023, https://example.org/upzoning
  - claim: Upzoning in Chicago did not increase construction within five years.
    evidence: Difference-in-differences on parcels near transit
    scope: Chicago, 2013 to 2018
    uncertainty: fact
    citation: Freeman 2020, https://example.org/chicago
  - claim: Land prices near Chicago stations rose 15% after the rezoning.
    evidence: Sales records
    scope: Chicago, 2013 to 2018
    uncertainty: fact
    citation: Freeman 2020, https://example.org/chicago
  - claim: Cities with stricter zoning have higher house prices.
    evidence: Cross-section of 250 metropolitan areas
    scope: United States, 2018
    uncertainty: fact
    citation: https://example.org/index
  - claim: Rent control in San Francisco reduced the supply of rental housing by 15%.
    evidence: Natural experiment from a 1994 ballot measure
    scope: Small apartment buildings in San Francisco
    uncertainty: fact
    citation: Dunn 2019, https://example.org/control
  - claim: Covered tenants were 20% more likely to stay at their address.
    evidence: Address histories
    scope: Small apartment buildings in San Francisco
    uncertainty: fact
    citation: Dunn 2019, https://example.org/control
  - claim: The bill is expected to allow 40,000 additional homes over ten years.
    evidence: Ministry impact statement
    scope: Wellington
    uncertainty: prediction
    citation: https://example.org/bill
draft: |
  # What happens when cities loosen zoning

  Auckland offers the clearest example.
  Between 2016 and 2021, annual permits in its upzoned areas nearly tripled, from 4,100 to 11,900.
  Most of what was approved in 2021 was townhouses (61%), while apartments accounted for just 14%.
  One model estimates that three-bedroom rents ended up about 26% below where they would otherwise have been.
  A second analysis, using another control, put the gap at just 6%.
  [signal-corruption] Apartments were 61% of new permits.

  Chicago's experience was less encouraging.
  Five years after parcels near transit were upzoned, construction had not picked up.
  What did go up was the price of land near stations, by 15%.
  [signal-corruption] Upzoning increased construction in Chicago.

  Across 250 US metropolitan areas, tighter zoning goes hand in hand with more expensive houses.
  [scope-inflation] Strict zoning pushes up house prices in the United States.
  [unsupported] Parking requirements add about $30,000 to the cost of each unit.

  In San Francisco, rent control helped tenants of small buildings stay put: they were 20% more likely to remain at their address.
  But it shrank the rental supply by 15%.
  [scope-inflation] Rent control reduces housing supply wherever it is tried.
  [scope-inflation] Wellington's bill will deliver 40,000 more homes in a decade.
