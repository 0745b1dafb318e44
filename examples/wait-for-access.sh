#!/usr/bin/env bash
# For a machine's boot script: retries the operation that needs the role until it works.
# Azure can take ten minutes to honour an assignment, so only the real operation can tell.
#
#   wait-for-access.sh az login --identity --allow-no-subscriptions --output none
#   password=$(wait-for-access.sh az keyvault secret show --vault-name kv-prod --name db --query value --output tsv)
set -u

if (($# == 0)); then
  echo "usage: [WAIT_SECONDS=900] $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi

deadline=$((SECONDS + ${WAIT_SECONDS:-900}))
pause=1
# The output is held back so that a failed attempt's does not end up in the result.
until output=$("$@"); do
  if ((SECONDS + pause > deadline)); then
    echo "Still no access. Run 'rolecall explain' on this machine's id to see why." >&2
    exit 1
  fi
  sleep "$pause"
  pause=$((pause < 15 ? pause * 2 : 30))
done
printf '%s\n' "$output"
