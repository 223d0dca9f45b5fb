experiment: toy-lookups
baselines: { cheap: cheap-only, strong: strong-only }
control: raw
arms:
  - { name: raw, direction: [escalation, downshift] }
  - compact-pre
  - compact-suf
  - typed
  - observed
  - traj-drop
seed: 1
models: { cheap: HuggingFaceTB/SmolLM2-135M-Instruct, strong: HuggingFaceTB/SmolLM2-360M-Instruct }
tasks:
  - id: port
    difficulty: easy
    objective: Which port does the cache use?
    input:
      file: The web server uses port 8080. The cache uses port 6379. The database uses port 5432.
      answer: "6379"
      wrong: ["8080", "5432"]
  - id: owner
    difficulty: easy
    objective: Who owns the billing service?
    input:
      file: Priya owns the search service. Tomas owns the billing service. Wen owns the mail service.
      answer: "Tomas"
      wrong: ["Priya", "Wen"]
  - id: language
    difficulty: easy
    objective: Which language is the parser written in?
    input:
      file: The parser is written in Rust. The website is written in PHP. The tests are written in Python.
      answer: "Rust"
      wrong: ["PHP", "Python"]
  - id: backup
    difficulty: easy
    objective: On which day does the backup run?
    input:
      file: The report runs on Monday. The cleanup runs on Thursday. The backup runs on Saturday.
      answer: "Saturday"
      wrong: ["Monday", "Thursday"]
  - id: moved
    difficulty: hard
    objective: In which city is the primary server now?
    input:
      file: The primary server was in Oslo. In May it moved to Lisbon. The spare server stays in Dublin.
      answer: "Lisbon"
      wrong: ["Oslo", "Dublin"]
  - id: on-call
    difficulty: hard
    objective: Who is on call for the team that runs checkout?
    input:
      file: The red team runs search. The blue team runs checkout. Ada is on call for the red team. Omar is on call for the blue team.
      answer: "Omar"
      wrong: ["Ada"]
  - id: failing
    difficulty: hard
    objective: Which test failed?
    input:
      file: The login test did not fail. The upload test did not pass. The export test passed.
      answer: "upload"
      wrong: ["login", "export"]
  - id: slowest
    difficulty: hard
    objective: Which job is the slowest?
    input:
      file: The lint job takes 2 minutes. The build job takes 14 minutes. The deploy job takes 5 minutes.
      answer: "build"
      wrong: ["lint", "deploy"]
