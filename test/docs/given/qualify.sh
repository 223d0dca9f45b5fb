# The page's own plan, an agent that always succeeds, and runs from elsewhere.
sed -n '/^```yaml$/,/^```$/p' "$CHECKOUT/docs/qualify.md" | sed '1d;/^```$/,$d' > plan.yaml
echo 'console.log(JSON.stringify({ outcome: "success" }))' > agent.mjs
handoff qualify plan.yaml --run "node agent.mjs" --ledger ./elsewhere
handoff replay --ledger ./elsewhere > events.jsonl
