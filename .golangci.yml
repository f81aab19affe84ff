version: "2"

run:
  build-tags:
    - interop

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports run one way: cmd/caddy, the root, caddymodule, the public
    # libraries, internal.
    depguard:
      rules:
        only-the-module-knows-caddy:
          files:
            - "**/*.go"
            - "!${base-path}/caddymodule/*.go"
            - "!${base-path}/caddymodule/internal/cli/**"
            - "!${base-path}/caddymodule/internal/routes/**"
            - "!${base-path}/caddymodule/internal/visitor/**"
            - "!${base-path}/cmd/caddy/**"
            - "!${base-path}/e2e/**"
            - "!${base-path}/agentready.go"
          deny:
            - pkg: github.com/caddyserver/
              desc: only caddymodule, its routes, visitor and cli, cmd/caddy and e2e import Caddy
            - pkg: example.org/agentready/caddymodule/internal/cli
              desc: it imports Caddy
            - pkg: example.org/agentready/caddymodule/internal/routes
              desc: it imports Caddy
            - pkg: example.org/agentready/caddymodule/internal/visitor
              desc: it imports Caddy
        only-the-root-knows-the-module:
          files:
            - "**/*.go"
            - "!${base-path}/e2e/**"
            - "!${base-path}/agentready.go"
          deny:
            - pkg: example.org/agentready/caddymodule$
        the-site-knows-no-monitor:
          files:
            - "${base-path}/caddymodule/internal/site/**"
          deny:
            - pkg: example.org/agentready/caddymodule/internal/monitor
        the-command-knows-only-the-root:
          files:
            - "${base-path}/cmd/**"
          deny:
            - pkg: example.org/agentready/
        internal-is-the-ground-floor:
          files:
            - "${base-path}/internal/**"
          allow:
            - example.org/agentready/internal/
          deny:
            - pkg: example.org/agentready
          list-mode: lax
        negotiate-stands-alone:
          files:
            - "${base-path}/negotiate/**"
          deny:
            - pkg: example.org/agentready/selfcheck
            - pkg: example.org/agentready/wellknown
        wellknown-stands-alone:
          files:
            - "${base-path}/wellknown/**"
          deny:
            - pkg: example.org/agentready/negotiate
            - pkg: example.org/agentready/selfcheck
        the-converter-knows-no-http:
          files:
            - "${base-path}/internal/markdown/**"
          deny:
            - pkg: net/http
        selfcheck-judges-the-wire:
          files:
            - "${base-path}/selfcheck/**"
            - "!$test"
          deny:
            - pkg: example.org/agentready/negotiate
            - pkg: example.org/agentready/wellknown
            - pkg: example.org/agentready/internal/crawl
            - pkg: example.org/agentready/internal/markdown
            - pkg: example.org/agentready/internal/mcp
            - pkg: example.org/agentready/internal/search
            - pkg: example.org/agentready/internal/urlpath
            - pkg: example.org/agentready/internal/webmcp
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The tests' helpers read and close each body.
      - path: _test\.go
        linters: [bodyclose]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - example.org/agentready
