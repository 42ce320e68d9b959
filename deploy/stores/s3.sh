#!/bin/sh
# Runs the Versity S3 gateway on a folder, in which a bucket is a subfolder.
set -eu
mkdir -p /data/objects/orderfeed /data/metadata
exec versitygw --port :7070 --health /health --keep-alive --quiet \
  posix --sidecar /data/metadata --data-integrity-etag /data/objects
