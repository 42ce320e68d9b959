#!/bin/bash
# Runs MongoDB as a replica set of one, and creates /tmp/ready once it is primary and has its users.
set -euo pipefail
rm -f /tmp/ready

# The key turns authentication on. No other member needs it, so it is new at each start.
(umask 077 && head -c 48 /dev/urandom | base64 >/tmp/member-key)

(
  until mongosh --quiet --norc --file "$(dirname "$0")/mongodb.js"; do sleep 1; done
  touch /tmp/ready
) &

# A service that dies inside a transaction holds its tenant's writes until the transaction ends. Orderfeed's
# transactions take milliseconds, so MongoDB's limit of 60 s is not needed.
exec mongod --dbpath /data/db --replSet orderfeed --keyFile /tmp/member-key --bind_ip_all --nounixsocket --quiet \
  --setParameter transactionLifetimeLimitSeconds=10 "$@"
