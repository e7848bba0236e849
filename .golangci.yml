version: "2"

run:
  tests: true
  allow-serial-runners: true

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - govet
    - ineffassign
    - misspell
    - nilerr
    - nolintlint
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      rules:
        temporal:
          files:
            - $all
            - "!$test"
            - "!**/workflows/**"
            - "!**/activities/**"
            - "!**/worker/**"
            - "!**/starter/**"
            - "!**/internal/embedded/**"
            - "!**/bench/**"
          deny:
            - pkg: go.temporal.io
              desc: only workflows, activities, worker, starter and internal/embedded know of Temporal
            - pkg: github.com/temporalio
              desc: only internal/embedded runs Temporal's UI
        console:
          files:
            - "**/internal/console/**"
            - "**/internal/web/**"
          deny:
            - pkg: github.com/lodge/lodge/internal/register
              desc: pages get a return's words from its record.Wording
        testenv:
          files:
            - $all
            - "!$test"
            - "!**/*test/**"
          deny:
            - pkg: github.com/lodge/lodge/internal/testenv
              desc: testenv is for tests and their helper packages
    errcheck:
      exclude-functions:
        # Closing a connection or rolling back, on the way out, has no failure to act on.
        - (*github.com/jackc/pgx/v5.Conn).Close
        - (github.com/jackc/pgx/v5.Tx).Rollback
    govet:
      enable:
        - nilness
        - unusedwrite
    misspell:
      locale: UK
      # Comments only: strings hold protocol words, such as Authorization and color.
      mode: restricted
      ignore-rules:
        # British English keeps this spelling for software.
        - program
        - programs
        # HTTP's own names.
        - authorization
        - unauthorized
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks:
        - all
        # Errors are shown to users as sentences, and many begin with a name: Register, PostgreSQL.
        - -ST1005
        # De Morgan's laws do not always give the clearer condition.
        - -QF1001

  exclusions:
    presets:
      # Unchecked Close, Flush and printing. Code that writes a file checks its Close itself.
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/lodge/lodge

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
