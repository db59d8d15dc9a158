command -v go >/dev/null || install golang-go
