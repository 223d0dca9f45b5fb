# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Small-group tutoring raised maths scores by 0.21 standard deviations.
    evidence: Randomised trial, intention-to-treat estimate
    scope: 4,800 ninth graders in Chicago public schools, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
  - claim: The effect on reading scores was not statistically significant.
    evidence: 0.03 standard deviations, p = 0.4
    scope: 4,800 ninth graders in Chicago public schools, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
  - claim: Students attended 61% of in-school sessions and 23% of after-school sessions.
    evidence: Attendance logs
    scope: 4,800 ninth graders in Chicago public schools, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
  - claim: The programme cost $3,200 per student per year.
    evidence: Budget appendix
    scope: Chicago, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
  - claim: Students who had the same tutor all year had higher attendance.
    evidence: Correlational analysis, section 6
    scope: 4,800 ninth graders in Chicago public schools, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
  - claim: Online tutoring produced about half the gain of in-person tutoring.
    evidence: Pooled results of 14 trials
    scope: Secondary schools in Europe
    uncertainty: estimate
    citation: Becker 2025, https://example.org/online
    counterevidence: Two of the trials found online tutoring equally effective.
  - claim: Federal relief funding for tutoring expired in September 2024.
    evidence: Department guidance
    scope: United States
    uncertainty: fact
    citation: https://example.org/relief
  - claim: Up to a third of districts may end their programmes by 2026.
    evidence: Survey of 290 superintendents
    scope: US school districts
    uncertainty: prediction
    citation: https://example.org/districts
  - claim: Tutors were recent graduates who received 100 hours of training.
    evidence: Programme description
    scope: Chicago, 2022
    uncertainty: fact
    citation: Alvarez et al. 2024, https://example.org/tutoring
draft: |
  # The case for tutoring, and its limits

  [-] Few ideas in education have attracted as much hope.

  A randomised trial followed 4,800 ninth graders in Chicago's public schools in 2022.
  Those tutored in small groups gained 0.21 standard deviations in maths.
  [signal-corruption] Their reading scores improved too.
  The tutors, all recent graduates, had been given 100 hours of training.
  Timing mattered for attendance: students showed up to 61% of sessions held in school, but just 23% of those held after school.
  [scope-inflation] Keeping the same tutor all year raises attendance.
  Each student cost the programme $3,200 a year.
  [unsupported] Parents reported that their children were more confident.

  ## Can it be done online?

  [data-gap] In European secondary schools, online tutoring delivered roughly half the gain of tutoring in person.

  ## The money is running out

  In the United States, federal relief money for tutoring ran out in September 2024.
  A survey of 290 superintendents suggests that as many as a third of districts could close their programmes by 2026.
  [signal-corruption] The Chicago programme cost $2,300 per student.
  [scope-inflation] Small-group tutoring raises maths scores for children everywhere.
