# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Orvatide lowered HbA1c by 1.4 percentage points more than placebo at 52 weeks.
    evidence: Primary endpoint, p < 0.001
    scope: 3,310 adults with type 2 diabetes in the CREST-2 trial
    uncertainty: fact
    citation: Mehta et al. 2025, https://example.org/crest2
  - claim: Participants on orvatide lost 6.2 kg on average, and those on placebo lost 1.1 kg.
    evidence: Secondary endpoint, table 2
    scope: 3,310 adults with type 2 diabetes in the CREST-2 trial
    uncertainty: fact
    citation: Mehta et al. 2025, https://example.org/crest2
  - claim: Nausea occurred in 27% of the orvatide group and 9% of the placebo group.
    evidence: Safety table
    scope: 3,310 adults with type 2 diabetes in the CREST-2 trial
    uncertainty: fact
    citation: Mehta et al. 2025, https://example.org/crest2
  - claim: The trial found no significant difference in heart attacks.
    evidence: 41 events against 47, p = 0.52
    scope: 3,310 adults with type 2 diabetes in the CREST-2 trial
    uncertainty: fact
    citation: Mehta et al. 2025, https://example.org/crest2
  - claim: The trial was funded by the manufacturer, Halden Pharma.
    evidence: Disclosure statement
    scope: CREST-2 trial
    uncertainty: fact
    citation: Mehta et al. 2025, https://example.org/crest2
  - claim: Orvatide reduced liver fat in obese mice.
    evidence: Liver triglycerides were 38% lower after eight weeks
    scope: Mice on a high-fat diet
    uncertainty: fact
    citation: Sato 2023, https://example.org/mice
  - claim: Orvatide use was associated with a 19% lower rate of dementia.
    evidence: Adjusted hazard ratio 0.81 in insurance claims
    scope: 54,000 US patients over 65, 2021 to 2024
    uncertainty: fact
    citation: Ruiz 2025, preprint, https://example.org/claims
    counterevidence: Patients who were prescribed the drug were wealthier and healthier at baseline.
  - claim: The drug may be approved in Europe in late 2026.
    evidence: Company guidance to investors
    scope: European Union
    uncertainty: prediction
    citation: https://example.org/halden-q2
  - claim: A year of treatment is priced at $9,800.
    evidence: List price
    scope: United States, 2025
    uncertainty: fact
    citation: https://example.org/price
draft: |
  # What we know about orvatide

  The main evidence comes from CREST-2, a trial of 3,310 adults with type 2 diabetes.
  After 52 weeks, the drug had brought HbA1c down by 1.4 percentage points more than a placebo.
  People taking it also shed an average of 6.2 kg, versus 1.1 kg on placebo.
  [signal-corruption] Nausea affected 9% of those on orvatide.
  [signal-corruption] The drug also cut heart attacks.
  Halden Pharma, which makes the drug, paid for the trial.

  ## Beyond diabetes

  [-] Here the evidence is thinner.
  [scope-inflation] Orvatide clears fat from the liver.

  ## Dementia

  An analysis of insurance claims from 54,000 Americans over 65 linked the drug to a 19% lower dementia rate, although those who got it were richer and healthier to begin with.
  [scope-inflation] For older patients in the US, taking orvatide protects against dementia.
  [referential-drift] The same study found that participants lost 6.2 kg on average.

  ## Access

  European approval could come in late 2026, according to the company.
  In the United States the list price is $9,800 a year.
  [unsupported] Most insurers have agreed to cover it.
  Heart attacks were about as common in both arms of CREST-2, at 41 against 47.
