handoff publish examples/events.jsonl
