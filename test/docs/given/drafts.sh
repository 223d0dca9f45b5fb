echo "The cohort was followed for fourteen years." > report.md
