mkdir -p .handoff
gunzip -c "$CHECKOUT/test/golden/ledger.db.gz" >.handoff/ledger.db
