version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    # Imports run one way: cmd, command, live, explain, diagnosis, converter, and last catalog and base. Tests may import anything.
    depguard:
      rules:
        below-command:
          files: ["!$test", "!**/cmd/hindspan/**", "!**/internal/command/**", "!**/internal/dev/**"]
          deny: [{pkg: github.com/hindspan/hindspan/internal/command}, {pkg: github.com/hindspan/hindspan/internal/dev}]
        below-live:
          files: ["!$test", "!**/cmd/hindspan/**", "!**/internal/command/**", "!**/connector/**"]
          deny: [{pkg: github.com/hindspan/hindspan/internal/live}]
        below-explain:
          files: ["!$test", "**/diagnosis/**", "**/converter/**", "**/internal/catalog/**", "**/internal/base/**"]
          deny: [{pkg: github.com/hindspan/hindspan/internal/explain}, {pkg: github.com/hindspan/hindspan/exporter}]
        below-diagnosis:
          files: ["!$test", "**/converter/**", "**/internal/catalog/**", "**/internal/base/**"]
          deny: [{pkg: github.com/hindspan/hindspan/diagnosis}, {pkg: github.com/hindspan/hindspan/internal/diagnosis}]
        below-converter:
          files: ["!$test", "**/internal/catalog/**", "**/internal/base/**"]
          deny: [{pkg: github.com/hindspan/hindspan/converter}]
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
