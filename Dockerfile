# The official Caddy image with agent_ready built in. Untested: see docs/install.md.
ARG CADDY_RELEASE=2.11.9

FROM caddy:${CADDY_RELEASE}-builder AS builder
COPY . /src/agentready
# The builder image names its Caddy in CADDY_VERSION, which xcaddy reads.
RUN --mount=type=cache,target=/go/pkg/mod \
	--mount=type=cache,target=/root/.cache/go-build \
	xcaddy build --with example.org/agentready@v0.0.0=/src/agentready --output /usr/bin/caddy

FROM caddy:${CADDY_RELEASE}
COPY --from=builder /usr/bin/caddy /usr/bin/caddy
