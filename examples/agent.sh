#!/bin/sh
# A scripted agent that prints what Claude Code does. It forgets a full stop until a check tells it.
if grep -q 'full stop'; then
    message='Added the full stop. The greeting is now: Hello.'
else
    message='Wrote the greeting: Hello!'
fi
printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$message"
printf '{"type":"result","subtype":"success","result":"%s","total_cost_usd":0.04}\n' "$message"
