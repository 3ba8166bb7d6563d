#!/usr/bin/env bash
# Runs LocalStack's S3 on 127.0.0.1:PORT, without Docker, until standard input closes.
# The first run installs it into a virtual environment under target/.
set -euo pipefail
port=${1:?usage: localstack.sh PORT}

testkit=$(cd "$(dirname "$0")" && pwd)
venv=$testkit/../../target/localstack
if ! cmp -s "$testkit/localstack-requirements.txt" "$venv/installed"; then
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$testkit/localstack-requirements.txt"
  cp "$testkit/localstack-requirements.txt" "$venv/installed"
fi

state=$(mktemp -d)
# It must listen on loopback alone, and neither report, download, resolve nor probe anything.
# Its default server, Twisted, ignores the address in GATEWAY_LISTEN and binds every interface.
env -i PATH="$venv/bin:$PATH" HOME="$state" TMPDIR="$state" FILESYSTEM_ROOT="$state" \
  GATEWAY_LISTEN="127.0.0.1:$port" LOCALSTACK_HOST="127.0.0.1:$port" DOCKER_BRIDGE_IP=127.0.0.1 \
  GATEWAY_SERVER=hypercorn SERVICES=s3 EAGER_SERVICE_LOADING=1 DISABLE_EVENTS=1 DNS_ADDRESS=0 \
  SKIP_SSL_CERT_DOWNLOAD=1 AWS_EC2_METADATA_DISABLED=true \
  python -m localstack.runtime.main </dev/null &
server=$!
trap 'kill -9 "$server" 2>/dev/null; rm -rf "$state"' EXIT

# A status above 128 is read's timeout, and anything else the end of the input.
while kill -0 "$server" 2>/dev/null; do
  read -r -t 1 || [ $? -gt 128 ] || break
done
