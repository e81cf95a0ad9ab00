version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gocognit, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocognit:
      min-complexity: 25
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|os\.Stdout|os\.Stderr)$
          msg: only cmd prints
    depguard:
      rules:
        platform:
          files: ["**/platform/**"]
          deny:
            - { pkg: agent-runner/steps, desc: imports point from cmd to runner to steps to platform }
            - { pkg: agent-runner/runner, desc: imports point from cmd to runner to steps to platform }
        steps:
          files: ["**/steps/**"]
          deny:
            - { pkg: agent-runner/runner, desc: imports point from cmd to runner to steps to platform }
        worktree:
          deny:
            - { pkg: github.com/go-git/go-git/v5$, desc: the git command owns the checkout }
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^cmd/|/bench/|_test\.go$)
        linters: [forbidigo]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
