# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Cycle trips on the protected corridors rose 64% between 2021 and 2024.
    evidence: Automatic counters at 18 sites
    scope: Central Leeds
    uncertainty: fact
    citation: Leeds transport monitor 2025, https://example.org/monitor
  - claim: Serious cyclist injuries fell from 52 to 37 a year.
    evidence: Police collision records
    scope: Central Leeds, 2021 to 2024
    uncertainty: fact
    citation: Leeds transport monitor 2025, https://example.org/monitor
  - claim: Average car journey times increased by 90 seconds in the morning peak and by 40 seconds in the evening peak.
    evidence: Satnav probe data
    scope: Central Leeds, 2024
    uncertainty: fact
    citation: Leeds transport monitor 2025, https://example.org/monitor
  - claim: Shops on streets with cycle lanes had 7% higher card spending than shops on other streets.
    evidence: Card transactions from 610 shops
    scope: Leeds, 2024
    uncertainty: fact
    citation: Oyelaran 2025, https://example.org/retail
    counterevidence: Streets with lanes were already busier before the lanes were built.
  - claim: Nitrogen dioxide levels did not change measurably.
    evidence: Nine roadside monitors
    scope: Central Leeds, 2021 to 2024
    uncertainty: fact
    citation: Leeds transport monitor 2025, https://example.org/monitor
  - claim: The network cost £38 million, of which the national government paid £29 million.
    evidence: Capital accounts
    scope: Leeds, phase one
    uncertainty: fact
    citation: https://example.org/accounts
  - claim: 58% of residents support extending the network.
    evidence: Telephone poll of 1,002 adults, margin of error 3 points
    scope: Leeds residents, May 2025
    uncertainty: fact
    citation: https://example.org/poll
  - claim: Phase two could add 4,000 daily cycle trips by 2030.
    evidence: Council demand model
    scope: North Leeds
    uncertainty: prediction
    citation: https://example.org/phase-two
  - claim: Some delivery firms reported difficulty finding loading bays.
    evidence: Consultation responses
    scope: Central Leeds
    uncertainty: fact
    citation: https://example.org/consultation
draft: |
  # Three years of bike lanes in central Leeds

  Counters at 18 sites show that cycling on the protected routes grew by 64% from 2021 to 2024.
  Over the same period, the number of cyclists seriously hurt each year dropped from 52 to 37.
  [signal-corruption] Drivers now spend 90 seconds longer on the road in the evening peak.
  [signal-corruption] Nitrogen dioxide levels fell.
  [scope-inflation] The lanes boosted card spending in shops by 7%.
  A few delivery companies said that loading bays had become hard to find.

  [-] None of this came cheap.
  The first phase cost £38 million, with £29 million coming from national government.
  [signal-corruption] The council paid £29 million of the bill.

  ## What comes next

  In a May 2025 poll of 1,002 Leeds adults, 58% backed an extension.
  [unsupported] Support was strongest among young renters.
  [scope-inflation] Phase two will add 4,000 daily cycle trips in north Leeds by 2030.
  That figure comes from the council's demand model.
  Morning car journeys in the centre take a minute and a half longer on average.
