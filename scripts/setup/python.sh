python3 -c 'import ensurepip' 2>/dev/null || install python3-venv

install_python_packages() {
  local venv=/usr/local/lib/weirtest-python pinned=setup/python-requirements.txt
  cmp -s "$pinned" "$venv/installed.txt" && return 0
  as_root "$(command -v python3)" -m venv "$venv"
  as_root "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$pinned"
  as_root cp "$pinned" "$venv/installed.txt"
}
install_python_packages
