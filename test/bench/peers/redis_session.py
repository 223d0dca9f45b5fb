"""OpenAI Agents' RedisSession: an awaited add for each event, and a read at each handoff. Prints events a second."""

import asyncio
import json
import sys
import time

from agents import set_tracing_disabled
from agents.extensions.memory import RedisSession
from redis.asyncio import Redis

EVENTS = 200
set_tracing_disabled(True)


async def drive(session, texts, number):
    for index in range(EVENTS):
        await session.add_items(
            [{"role": "assistant", "content": texts[(number * 398 + index) % len(texts)]}]
        )
        if index % 50 == 49:
            await session.get_items()


async def rate(client, texts, at_once):
    sessions = [RedisSession(f"bench-{at_once}-{n}", redis_client=client) for n in range(at_once)]
    started = time.perf_counter()
    await asyncio.gather(*(drive(session, texts, n) for n, session in enumerate(sessions)))
    seconds = time.perf_counter() - started
    for session in sessions:
        await session.clear_session()
    return at_once * EVENTS / seconds


async def main():
    client = Redis.from_url(sys.argv[1])
    with open(sys.argv[2], encoding="utf-8") as file:
        texts = json.load(file)
    # The best concurrency counts.
    best = max([await rate(client, texts, at_once) for at_once in (1, 8, 32)])
    print(json.dumps({"rate": best, "events": 41 * EVENTS}))


asyncio.run(main())
