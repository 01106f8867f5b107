version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gochecknoinits
    - gocognit
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Nothing can be done about a terminal that is gone.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Where a file is written, the error of Close is checked by hand.
        - (*os.File).Close
    exhaustive:
      check: [switch]
      default-signifies-exhaustive: false
      # Only beads.Mode and workflows.StepKind are checked. The linter has no list
      # of types to include, so this matches every name that ends in another way.
      ignore-types: '([^ed]|([^d]|[^o]d|[^M]od|[^.]Mod|[^s]\.Mod|[^d]s\.Mod)e|([^n]|[^i]n|[^K]in|[^p]Kin)d)$'
    gosec:
      excludes:
        - G104 # errcheck's job
        - G204 # running the user's commands is the product
        - G304 # so is reading the user's files
        - G702
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
      # Whether a directive counts as used depends on what the linter has cached.
      allow-unused: true
    thelper:
      test: {begin: false}
      tb: {name: false}
  exclusions:
    rules:
      - path: _test\.go
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ralphfactory/ralph-factory]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
