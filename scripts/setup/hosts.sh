install iproute2 iptables faketime util-linux procps sudo openssh-client libwrap0 libdevmapper1.02.1 libseccomp2

# Unpacked and not installed, so that no Docker or SSH service starts. The tests run them in private namespaces.
unpack_servers() {
  local target=/usr/local/lib/weirtest-tests downloads
  [ ! -e "$target/complete" ] || return 0
  update_once
  downloads=$(mktemp -d)
  (cd "$downloads" && apt-get download -qq docker.io containerd runc tini openssh-server)
  for deb in "$downloads"/*.deb; do as_root dpkg -x "$deb" "$target"; done
  as_root touch "$target/complete"
  rm -r "$downloads"
}
unpack_servers

(cd .. && npm run --silent add-hosts)
