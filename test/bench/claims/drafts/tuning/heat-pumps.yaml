# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Heat pumps delivered 2.9 units of heat per unit of electricity on average.
    evidence: Metered over two winters
    scope: 742 homes in Great Britain, 2021 to 2023
    uncertainty: fact
    citation: Energy Trials Unit 2024, https://example.org/field-trial
  - claim: Efficiency dropped to 2.4 on the coldest days.
    evidence: Days with a mean temperature below 0 °C
    scope: 742 homes in Great Britain, 2021 to 2023
    uncertainty: fact
    citation: Energy Trials Unit 2024, https://example.org/field-trial
  - claim: 85% of households were satisfied with their heating, and 6% were dissatisfied.
    evidence: End-of-trial survey
    scope: 742 homes in Great Britain, 2021 to 2023
    uncertainty: fact
    citation: Energy Trials Unit 2024, https://example.org/field-trial
  - claim: The age of a house was not related to efficiency.
    evidence: Figure 14
    scope: 742 homes in Great Britain, 2021 to 2023
    uncertainty: fact
    citation: Energy Trials Unit 2024, https://example.org/field-trial
  - claim: Homes with lower flow temperatures had higher efficiency.
    evidence: Correlation of -0.52
    scope: 742 homes in Great Britain, 2021 to 2023
    uncertainty: fact
    citation: Energy Trials Unit 2024, https://example.org/field-trial
  - claim: Installation cost £13,200 on average before grants.
    evidence: Certification database
    scope: United Kingdom, 2024
    uncertainty: fact
    citation: https://example.org/costs
  - claim: Switching from gas saves a typical household around £120 a year.
    evidence: Tariff model
    scope: UK prices in January 2025
    uncertainty: estimate
    citation: Consumer Energy Centre, https://example.org/savings
    counterevidence: Households on a standard tariff may pay more than with gas.
  - claim: Sales rose 56% in the UK and fell 48% in Germany.
    evidence: Trade association figures
    scope: "2024"
    uncertainty: fact
    citation: https://example.org/sales
  - claim: Installation costs are expected to fall by a quarter by 2030.
    evidence: Learning-curve projection
    scope: United Kingdom
    uncertainty: prediction
    citation: https://example.org/outlook
draft: |
  # Do heat pumps work in British homes?

  [-] Sceptics have long had their doubts.
  A field trial metered 742 homes across Great Britain over two winters.
  On average, the pumps turned each unit of electricity into 2.9 units of heat.
  Even on the coldest days, efficiency only slipped to 2.4.
  [signal-corruption] Older houses had lower efficiency.
  Efficiency tended to be better in homes that ran at lower flow temperatures.
  [scope-inflation] Turning down the flow temperature improves efficiency.
  Some 85% of the households said they were happy with their heating.
  [unsupported] Noise complaints from neighbours were rare.

  ## Costs

  The average UK installation came to £13,200 in 2024, before any grant.
  [data-gap] At January 2025 prices, a typical household that switches from gas saves an estimated £120 a year.
  [scope-inflation] By 2030, installation will cost a quarter less.

  ## The market

  [signal-corruption] In 2024, sales in Germany rose 56%.
  UK sales were up 56% that year, according to trade association figures.
