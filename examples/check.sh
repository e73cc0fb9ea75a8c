#!/bin/sh
# A check for agent.sh. It gets the worker's message on stdin.
if ! grep -qF 'Hello.'; then
    echo 'The greeting must end in a full stop.'
    exit 1
fi
