install chromium libxml2-utils

# Debian has no actionlint. /usr/local/bin is on every PATH, which is where the tests look.
if ! command -v actionlint >/dev/null; then
  if command -v micromamba >/dev/null; then
    as_root "$(command -v micromamba)" create -y -q -p /usr/local/lib/actionlint -c conda-forge actionlint
    as_root ln -sf /usr/local/lib/actionlint/bin/actionlint /usr/local/bin/actionlint
  else
    as_root env GOBIN=/usr/local/bin "$(command -v go)" install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
  fi
fi
