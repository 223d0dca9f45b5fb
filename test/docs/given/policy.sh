cp examples/events.jsonl .
