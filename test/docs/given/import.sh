mkdir -p runs ~/.claude/projects/my-app
echo '{"type":"user","sessionId":"s","message":{"role":"user","content":"Hello"}}' > ~/.claude/projects/my-app/s.jsonl
echo '[{"role":"user","content":"Hello"},{"role":"assistant","content":"Hello"}]' > trace.json
gzip -c trace.json > runs/first.json.gz
