handoff policy show | sed 's/interface: raw/interface: typed/' > stricter.yaml
