#!/bin/sh
# Generates each secret once, into a volume that only this project's containers mount.
set -eu
cd "$1"

for name in token ask-token report-token redis-password grafana-password; do
  [ -s "$name" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$name"
done

password=$(cat redis-password)
echo "redis://:$password@redis:6379" >redis-url
cat >redis.conf <<EOF
requirepass $password
appendonly yes
maxmemory-policy noeviction
EOF

# The images run as different users.
chmod 644 ./*
