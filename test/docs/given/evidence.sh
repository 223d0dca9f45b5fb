# A ledger that has a checkpoint, as it would by the time that a reader types the second command.
handoff publish examples/events.jsonl
handoff serve --checkpoints ../vault
until handoff verify --checkpoints ../vault; do sleep 0.2; done
kill $!
wait $! || true
