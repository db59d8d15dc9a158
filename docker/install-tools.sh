#!/bin/sh
# Installs those of the named packages, iptables, iproute2 and faketime, that the image lacks.
set -eu
PATH="$PATH:/usr/sbin:/sbin"

has_iptables() { command -v iptables-restore >/dev/null; }
has_iproute2() { command -v tc >/dev/null && command -v ip >/dev/null; }
has_faketime() {
  for folder in /usr/lib/*-linux-* /usr/lib64 /usr/lib /usr/local/lib; do
    [ ! -e "$folder/faketime/libfaketimeMT.so.1" ] || return 0
  done
  return 1
}

missing=
for package; do "has_$package" || missing="$missing $package"; done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "The image has no apt-get, so add these to it yourself:$missing"
  exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
rm -rf /var/lib/apt/lists/*
