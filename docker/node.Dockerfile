# A node's image: any base, plus the tools that the faults need. `weirtest run --hosts docker` builds it.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}
ARG TOOLS="iptables faketime"
# Only for the build and the firewall. Nodes run as the base image's own user.
USER 0
COPY install-tools.sh /tmp/weirtest-install-tools.sh
RUN sh /tmp/weirtest-install-tools.sh ${TOOLS} && rm /tmp/weirtest-install-tools.sh
LABEL weirtest.image=node
