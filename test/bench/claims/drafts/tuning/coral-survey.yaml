# Synthetic and model-labelled. "[code]" opens a faulty sentence, and "[-]" one that claims nothing.
findings:
  - claim: Live coral cover declined from 34% to 22% between 2019 and 2024.
    evidence: Diver transects at 61 reefs
    scope: Northern Belize barrier reef
    uncertainty: fact
    citation: Marine Survey 2025, https://example.org/reef
  - claim: Sea temperatures exceeded the bleaching threshold for 14 weeks in 2023.
    evidence: Satellite record
    scope: Northern Belize barrier reef
    uncertainty: fact
    citation: Marine Survey 2025, https://example.org/reef
  - claim: Reefs inside no-take zones had twice the fish biomass of fished reefs.
    evidence: Visual census
    scope: Northern Belize barrier reef
    uncertainty: fact
    citation: Marine Survey 2025, https://example.org/reef
  - claim: Protection status made no difference to coral loss.
    evidence: Loss of 11 points inside reserves and 12 outside
    scope: Northern Belize barrier reef
    uncertainty: fact
    citation: Marine Survey 2025, https://example.org/reef
  - claim: Parrotfish abundance was correlated with lower algae cover.
    evidence: r = -0.46
    scope: Northern Belize barrier reef
    uncertainty: fact
    citation: Marine Survey 2025, https://example.org/reef
  - claim: Heat-selected corals survived at 32 °C for 9 days longer than wild corals.
    evidence: Tank experiment with 240 fragments
    scope: Laboratory tanks, one species
    uncertainty: fact
    citation: Cho 2024, https://example.org/tanks
    counterevidence: The selected corals grew 30% more slowly.
  - claim: Reef tourism supports an estimated 15,000 jobs.
    evidence: Input-output model
    scope: Belize, 2023
    uncertainty: estimate
    citation: https://example.org/tourism
  - claim: Annual bleaching is projected to begin by 2040.
    evidence: Climate model ensemble, middle emissions scenario
    scope: Caribbean
    uncertainty: prediction
    citation: https://example.org/projection
  - claim: Nursery teams planted 82,000 fragments, and 54% were alive after one year.
    evidence: Monitoring records
    scope: Laughing Bird Caye, 2020 to 2023
    uncertainty: fact
    citation: https://example.org/nursery
draft: |
  # A reef under pressure

  Divers who surveyed 61 reefs in northern Belize found that live coral cover had shrunk from 34% in 2019 to 22% in 2024.
  In 2023, satellites recorded 14 weeks in which the sea was hot enough to pass the bleaching threshold.
  [unsupported] A disease outbreak killed many of the remaining colonies.

  [-] Does protection help?
  No-take zones held double the fish biomass of reefs open to fishing.
  [signal-corruption] Protection also slowed the loss of coral.
  Where parrotfish were more abundant, there tended to be less algae.
  [scope-inflation] Parrotfish keep algae cover down.

  ## Restoration

  At Laughing Bird Caye, nursery teams have planted 82,000 fragments.
  Just over half were still alive a year later.
  [data-gap] In laboratory tanks, heat-selected corals of one species outlived wild ones by nine days at 32 °C.

  ## Outlook

  Climate models project that the Caribbean will bleach every year by 2040.
  [-] A great deal is at stake.
  [signal-corruption] Reef tourism supports around 50,000 jobs in Belize.
  [citation-mismatch] Live coral cover in northern Belize fell to 22% ([survey](https://example.org/tourism)).
