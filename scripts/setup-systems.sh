#!/usr/bin/env bash
# Installs what `npm run test:systems` needs, on Debian or Ubuntu. Each script in scripts/setup/ covers one area.
set -euo pipefail
cd "$(dirname "$0")"

as_root() { if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi; }

updated=
update_once() {
  [ -n "$updated" ] || as_root apt-get update -qq
  updated=1
}

install() {
  local missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  update_once
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

for area in setup/*.sh; do
  echo "setting up: $area"
  source "$area"
done
