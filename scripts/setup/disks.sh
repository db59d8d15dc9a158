install e2fsprogs mount util-linux
