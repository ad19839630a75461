version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Closing what was only read, and printing to the terminal, have nowhere to report to.
      exclude-functions: [fmt.Fprintf, fmt.Fprintln, fmt.Fprint]
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'
formatters:
  enable: [gofmt]
