#!/usr/bin/env bash
# Runs Azurite's blob service on 127.0.0.1:PORT, without Docker, until standard input closes. It has one account,
# "outrider", whose key is "dummy" in Base64. The first run installs it under target/.
set -euo pipefail
port=${1:?usage: azurite.sh PORT}

version=3.37.0
home=$(cd "$(dirname "$0")/../.." && pwd)/target/azurite
if [ "$(cat "$home/installed" 2>/dev/null)" != "$version" ]; then
  rm -rf "$home"
  mkdir -p "$home"
  npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error \
    "azurite@$version" </dev/null
  echo "$version" >"$home/installed"
fi

state=$(mktemp -d)
cd "$state"
env -i PATH="$PATH" HOME="$state" TMPDIR="$state" AZURITE_ACCOUNTS=outrider:ZHVtbXk= \
  "$home/node_modules/.bin/azurite-blob" --blobHost 127.0.0.1 --blobPort "$port" --inMemoryPersistence \
  --disableTelemetry --silent </dev/null &
server=$!
trap 'kill -9 "$server" 2>/dev/null; rm -rf "$state"' EXIT

# A status above 128 is read's timeout, and anything else the end of the input.
while kill -0 "$server" 2>/dev/null; do
  read -r -t 1 || [ $? -gt 128 ] || break
done
