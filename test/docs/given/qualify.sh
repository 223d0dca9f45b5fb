# The page's own plan, the agent that it links to, and runs from elsewhere.
sed -n '/^```yaml$/,/^```$/p' "$CHECKOUT/docs/qualify.md" | sed '1d;/^```$/,$d' > plan.yaml
cp examples/qualify/agent.mjs .
handoff qualify plan.yaml --run "node agent.mjs" --ledger ./elsewhere
handoff replay --ledger ./elsewhere > events.jsonl
