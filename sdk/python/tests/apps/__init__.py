"""Scripted apps on the real agent SDKs. Their cases come from test/support/apps/generate.ts."""

import os

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OTEL_SDK_DISABLED="true",
)
