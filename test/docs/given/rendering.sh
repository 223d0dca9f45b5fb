sed 's/slow-search/RUN/g' examples/events.jsonl | handoff publish -
