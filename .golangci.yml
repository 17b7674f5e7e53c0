version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        stock:
          files: ["$all", "!**/test/peer/**"]
          list-mode: lax
          allow:
            - sigs.k8s.io/cluster-api/api/core/v1beta2
          deny:
            - pkg: sigs.k8s.io/cluster-api
              desc: only test/peer may import stock Cluster API beyond its core/v1beta2 types
        json:
          files: ["$all", "!**/internal/jsoncodec/**"]
          deny:
            - pkg: github.com/go-json-experiment/json
              desc: use internal/jsoncodec
    gosec:
      excludes:
        # Reading the files and running the programs that the user names is the job of the commands.
        - G204
        - G304
        - G702
        - G703
    misspell:
      ignore-rules: [spelt, misspelt]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB,*testing.B"
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: unused-parameter
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capi-runtime/runtime-sdk]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
