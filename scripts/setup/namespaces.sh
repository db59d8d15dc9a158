install iproute2 iptables faketime kcat util-linux git
