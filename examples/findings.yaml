- claim: Daily coffee was associated with a 12% lower risk of stroke.
  evidence: "Table 2: hazard ratio 0.88"
  scope: Finnish men over 50
  uncertainty: fact
  citation: https://example.org/cohort
  counterevidence: A Danish cohort found no difference.
- claim: The cohort was followed for 14 years.
  evidence: Methods, first paragraph
  scope: Finnish men over 50
  uncertainty: fact
  citation: https://example.org/cohort
