# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Monthly churn fell from 4.1% to 3.2% after the annual plan was introduced.
    evidence: Billing warehouse query, January to June
    scope: Self-serve customers in North America, first half of 2025
    uncertainty: fact
    citation: https://example.org/bi/churn
  - claim: Customers who connected an integration in their first week were 2.3 times as likely to renew.
    evidence: Cohort of 8,900 accounts
    scope: Self-serve customers, 2024 cohort
    uncertainty: fact
    citation: https://example.org/bi/activation
  - claim: Price was the most common reason given for cancelling, cited by 44% of respondents.
    evidence: Exit survey, 612 responses
    scope: Cancelled accounts, Q2 2025
    uncertainty: fact
    citation: https://example.org/bi/exit
    counterevidence: Only 9% of cancelling customers answered the survey.
  - claim: The onboarding email test showed no significant effect on retention.
    evidence: A/B test with 5,000 accounts in each arm, p = 0.41
    scope: New trial accounts, April 2025
    uncertainty: fact
    citation: https://example.org/exp/88
  - claim: The in-app checklist increased trial conversion from 11% to 14%.
    evidence: Randomised test, p = 0.003
    scope: New trial accounts, May 2025
    uncertainty: fact
    citation: https://example.org/exp/91
  - claim: Enterprise net revenue retention was 118%, and mid-market retention was 103%.
    evidence: Finance close
    scope: Q2 2025
    uncertainty: fact
    citation: https://example.org/finance/q2
  - claim: A 10% price cut would reduce revenue by around $600,000 a year.
    evidence: Elasticity model
    scope: Self-serve plans
    uncertainty: estimate
    citation: https://example.org/bi/pricing
  - claim: Support response time averaged 5.5 hours.
    evidence: Helpdesk export
    scope: All paid plans, Q2 2025
    uncertainty: fact
    citation: https://example.org/bi/support
draft: |
  # Retention review, first half of 2025

  [-] Here are the highlights for the leadership team.

  - Among North American self-serve customers, monthly churn is down to 3.2% from 4.1% since we launched the annual plan.
  - [signal-corruption] Net revenue retention reached 118% in the mid-market segment.
  - Paying customers waited five and a half hours on average for a support response.

  ## Activation

  In the 2024 self-serve cohort, accounts that set up an integration during week one renewed at 2.3 times the rate of the others.
  [scope-inflation] Connecting an integration early drives renewals.
  A randomised test in May showed that the in-app checklist lifts trial conversion, from 11% to 14%.
  [signal-corruption] The onboarding emails improved retention as well.

  ## Pricing

  [data-gap] In the exit survey, 44% of respondents named price as their reason for leaving.
  [unsupported] Competitors have lowered their prices twice this year.
  Our elasticity model puts the cost of a 10% self-serve price cut at roughly $600,000 in annual revenue.
  [-] We should discuss this at the next planning meeting.
  The April email experiment, with 5,000 trial accounts per arm, did not move retention significantly.
