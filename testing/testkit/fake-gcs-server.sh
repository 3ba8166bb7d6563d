#!/usr/bin/env bash
# Runs fake-gcs-server on 127.0.0.1:PORT, with its objects in memory, until standard input closes.
# The first run builds it under target/, which needs Go 1.26.
set -euo pipefail
port=${1:?usage: fake-gcs-server.sh PORT}

version=v1.56.1
bin=$(cd "$(dirname "$0")/../.." && pwd)/target/fake-gcs-server-$version
if [ ! -x "$bin/fake-gcs-server" ]; then
  GOBIN=$bin CGO_ENABLED=0 go install "github.com/fsouza/fake-gcs-server@$version" </dev/null
fi

# It reports nothing unless it is given a Pub/Sub topic, which a variable could do.
env -i "$bin/fake-gcs-server" -scheme http -host 127.0.0.1 -port "$port" -backend memory \
  -external-url "http://127.0.0.1:$port" -public-host "127.0.0.1:$port" </dev/null &
server=$!
trap 'kill -9 "$server" 2>/dev/null' EXIT

# A status above 128 is read's timeout, and anything else the end of the input.
while kill -0 "$server" 2>/dev/null; do
  read -r -t 1 || [ $? -gt 128 ] || break
done
