#!/bin/bash
# Process 1 of a private hub: starts a Docker engine or SSH machines, says "ready", and waits for its input to end.
# It runs only inside new network, mount and pid namespaces, so nothing here touches the machine. See lab.js.
set -euo pipefail
[ $$ = 1 ] || { echo "not in a pid namespace of its own" >&2; exit 1; }
kind=$1 lab=$2
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
ip link set lo up

await() {
  for _ in $(seq 1200); do "$@" && return; sleep 0.1; done
  cat "$lab"/*.log >&2
  return 1
}

start_docker() {
  # runc changes the cgroups above it. This namespace's root is one that the test made, so it sees no others.
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mount -t tmpfs tmpfs /opt
  # The engine would leave a key in /etc/docker, and read the machine's settings there.
  mkdir /run/upper /run/work
  mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc
  echo '{}' >"$lab/daemon.json"
  dockerd -H "unix://$lab/docker.sock" --config-file "$lab/daemon.json" --data-root /opt/docker \
    --exec-root /run/docker --pidfile /run/docker.pid --exec-opt native.cgroupdriver=cgroupfs \
    --dns 127.0.0.1 >"$lab/dockerd.log" 2>&1 &
  await grep -qs 'API listen on' "$lab/dockerd.log"
}

start_ssh() {
  mount -t tmpfs tmpfs /var/tmp
  for file in passwd shadow sudoers; do mount --bind "$lab/$file" "/etc/$file"; done
  mkdir /run/sshd
  ip link add hub type bridge
  ip address add 10.78.0.254/24 dev hub
  ip link set hub up
  for n in 1 2 3 4; do
    ip netns add "m$n"
    ip link add "v$n" type veth peer name eth0 netns "m$n"
    ip link set "v$n" master hub up
    printf '%s\n' 'link set lo up' "address add 10.78.0.$n/24 dev eth0" 'link set eth0 up' | ip -netns "m$n" -batch -
    serve "10.78.0.$n" ip netns exec "m$n"
  done
  # In the network of whoever runs weirtest here.
  serve 127.0.0.1
}

serve() {
  local address=$1
  shift
  "$@" "$(command -v sshd)" -D -e -f /dev/null -h "$lab/host-ed25519" -h "$lab/host-ecdsa" -o "ListenAddress=$address" \
    -o "AuthorizedKeysFile=$lab/authorized" -o StrictModes=no -o UsePAM=no -o PasswordAuthentication=no \
    -o PidFile=none -o "SetEnv=PATH=$lab/bin:/usr/bin:/bin" >"$lab/sshd-$address.log" 2>&1 &
  await grep -qs 'Server listening' "$lab/sshd-$address.log"
}

"start_$kind"
echo ready
read -r _ || true
