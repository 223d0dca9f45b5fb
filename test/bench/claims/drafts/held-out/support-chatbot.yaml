# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: The chatbot resolved 52% of conversations without a human agent.
    evidence: Helpdesk export, 48,000 conversations
    scope: English-language billing queries, March to May 2025
    uncertainty: fact
    citation: https://example.org/cx/pilot
  - claim: Median time to first response fell from 11 minutes to 20 seconds.
    evidence: Helpdesk export
    scope: English-language billing queries, March to May 2025
    uncertainty: fact
    citation: https://example.org/cx/pilot
  - claim: Satisfaction averaged 4.1 for chatbot conversations and 4.5 for human ones.
    evidence: Post-chat ratings on a five-point scale
    scope: English-language billing queries, March to May 2025
    uncertainty: fact
    citation: https://example.org/cx/pilot
    counterevidence: Only 12% of chatbot users left a rating.
  - claim: The chatbot gave an incorrect refund amount in 3% of audited conversations.
    evidence: Manual audit of 600 transcripts
    scope: English-language billing queries, March to May 2025
    uncertainty: fact
    citation: https://example.org/cx/audit
  - claim: There was no significant change in customer churn.
    evidence: 2.8% against 2.9% in the holdout group
    scope: Pilot accounts, March to May 2025
    uncertainty: fact
    citation: https://example.org/cx/churn
  - claim: Customers who were handed to a human after three or more bot turns gave lower ratings.
    evidence: Ratings by number of turns
    scope: Escalated conversations
    uncertainty: fact
    citation: https://example.org/cx/pilot
  - claim: Full rollout would save an estimated $1.1 million a year.
    evidence: Staffing model
    scope: All support queues
    uncertainty: estimate
    citation: https://example.org/finance/bot
  - claim: The vendor stores transcripts in the United States, unless the EU hosting option is purchased.
    evidence: Data processing agreement
    scope: Current contract
    uncertainty: fact
    citation: https://example.org/legal/dpa
  - claim: Agents' handling time rose 14%, probably because the easy cases no longer reach them.
    evidence: Workforce report
    scope: Billing team
    uncertainty: interpretation
    citation: https://example.org/cx/agents
draft: |
  # Chatbot pilot: what we learned

  From March to May we put a chatbot in front of English-language billing queries.
  It handled 52% of 48,000 conversations on its own, with no human agent involved.
  Customers got a first response in a median of 20 seconds, down from 11 minutes.
  [data-gap] Chatbot conversations were rated 4.1 on average, against 4.5 for those with a person.
  [signal-corruption] Churn among pilot accounts went down.
  When we audited 600 transcripts by hand, 3% contained a wrong refund amount.
  [unsupported] None of these errors led to a complaint.

  ## Side effects

  Handling time on the billing team went up 14%, likely because agents no longer see the easy cases.
  Ratings tended to be lower when a customer reached a human only after three or more turns with the bot.
  [scope-inflation] Making customers wait three bot turns for a human damages ratings.

  ## Recommendation

  Our staffing model suggests annual savings of about $1.1 million if the bot covers all queues.
  [scope-inflation] The chatbot resolves 52% of conversations in every language.
  [data-gap] The vendor stores transcripts in the United States.
  [-] The next step is a decision on the contract.
