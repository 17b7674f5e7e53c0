version: "2"

run:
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
    # The direction of imports. Tests may import against it, unless a rule says otherwise.
    # A package is a prefix, unless it ends in $. An allowed package overrides a denied one with a shorter prefix.
    depguard:
      rules:
        upstream:
          files: ["$all", "!**/test/peer/**"]
          list-mode: lax
          allow:
            - sigs.k8s.io/cluster-api/api/core/v1beta1
            - sigs.k8s.io/cluster-api/api/core/v1beta2
          deny:
            - pkg: sigs.k8s.io/cluster-api
              desc: only test/peer may import upstream Cluster API beyond its core types
        json:
          files: ["$all", "!**/internal/wire/jsoncodec/**"]
          deny:
            - pkg: github.com/go-json-experiment/json
              desc: use internal/wire/jsoncodec
        # Programs stand above the library and the shared packages.
        below-programs:
          files:
            - ${config-path}/api/**
            - ${config-path}/exp/**
            - ${config-path}/internal/hooks/**
            - ${config-path}/internal/kube/**
            - ${config-path}/internal/patch/**
            - ${config-path}/internal/wire/**
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/internal/cli
              desc: the library and the shared packages must not import a program
            - pkg: github.com/capi-runtime/runtime-sdk/internal/manager
              desc: the library and the shared packages must not import a program
            - pkg: github.com/capi-runtime/runtime-sdk/internal/policy
              desc: the library and the shared packages must not import a program
            - pkg: github.com/capi-runtime/runtime-sdk/internal/sandbox
              desc: the library and the shared packages must not import a program
        # The commands start the other programs.
        below-cli:
          files:
            - ${config-path}/internal/manager/**
            - ${config-path}/internal/policy/**
            - ${config-path}/internal/sandbox/**
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/internal/cli
              desc: the commands start this program, so it must not import them
        # The sandbox runs the manager.
        below-sandbox:
          files:
            - ${config-path}/internal/manager/**
            - ${config-path}/internal/policy/**
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/internal/sandbox
              desc: the sandbox runs this program, so it must not import the sandbox
        # The shared packages stand below the library. They may import only its types.
        wire:
          files:
            - ${config-path}/internal/wire/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/internal/wire/
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: wire may import only exp/runtime/hooks and other wire packages
        # The same, with the hook versions that carry patches.
        patch:
          files:
            - ${config-path}/internal/patch/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/internal/patch/
            - github.com/capi-runtime/runtime-sdk/internal/wire/
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: patch may import only wire and the types of the hooks
        # The same, with the types that an ExtensionConfig is translated into.
        kube:
          files:
            - ${config-path}/internal/kube/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/registry$
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/exp/
              desc: kube may import only hooks, catalog and registry from the library
        # The built-in catalog is made of the hook versions, and calls nothing.
        builtin-hooks:
          files:
            - ${config-path}/internal/hooks/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks
            - github.com/capi-runtime/runtime-sdk/exp/runtime/openapi$
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/exp/
              desc: internal/hooks may import only hooks, catalog and openapi from the library
        # In the library: hooks <- catalog <- registry <- client <- discovery.
        # The allow lists also keep out the hook versions, and internal packages that import them.
        library-hooks:
          files:
            - ${config-path}/exp/runtime/hooks/*.go
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: hooks must not import another package of this module
        # A hook version registers itself in a catalog.
        library-versions:
          files:
            - ${config-path}/exp/runtime/hooks/api/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks
            - github.com/capi-runtime/runtime-sdk/exp/runtime/internal/
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/exp/
              desc: a hook version may import only hooks, catalog and other versions from the library
        library-catalog:
          files:
            - ${config-path}/exp/runtime/catalog/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: catalog may import only hooks
        library-registry:
          files:
            - ${config-path}/exp/runtime/registry/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
            - github.com/capi-runtime/runtime-sdk/internal/wire/
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: registry may import only hooks, catalog and wire
        library-client:
          files:
            - ${config-path}/exp/runtime/client/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/registry$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/internal/
            - github.com/capi-runtime/runtime-sdk/internal/wire/
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: client may import only hooks, catalog, registry, wire and exp/runtime/internal
        library-server:
          files:
            - ${config-path}/exp/runtime/server/**
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capi-runtime/runtime-sdk/exp/runtime/catalog$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/hooks$
            - github.com/capi-runtime/runtime-sdk/exp/runtime/internal/
            - github.com/capi-runtime/runtime-sdk/exp/runtime/server$
            - github.com/capi-runtime/runtime-sdk/internal/wire/
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/
              desc: server may import only hooks, catalog, wire and exp/runtime/internal
        # The server, and everything it may import, stays small.
        light-server:
          files:
            - ${config-path}/exp/runtime/hooks/*.go
            - ${config-path}/exp/runtime/catalog/**
            - ${config-path}/exp/runtime/internal/collectors/**
            - ${config-path}/internal/wire/**
            - ${config-path}/exp/runtime/server/**
            - "!$test"
          list-mode: lax
          deny:
            - pkg: k8s.io/client-go
              desc: every extension would have to link it
            - pkg: sigs.k8s.io/controller-runtime
              desc: every extension would have to link it
        # The core of the library works for any group of hooks.
        any-hook-group:
          files:
            - ${config-path}/exp/runtime/hooks/*.go
            - ${config-path}/exp/runtime/catalog/**
            - ${config-path}/exp/runtime/internal/collectors/**
            - ${config-path}/internal/wire/**
            - ${config-path}/exp/runtime/server/**
            - ${config-path}/exp/runtime/registry/**
            - ${config-path}/exp/runtime/client/**
            - ${config-path}/exp/runtime/internal/backoff/**
            - "!$test"
          list-mode: lax
          deny:
            - pkg: sigs.k8s.io/cluster-api
              desc: the core of the library must not depend on Cluster API
            - pkg: github.com/capi-runtime/runtime-sdk/exp/runtime/internal/importedschemas
              desc: it imports Cluster API
        # Test helpers stay out of the product.
        test-helpers:
          files:
            - $all
            - "!${config-path}/internal/testing/**"
            - "!${config-path}/test/peer/**"
            - "!${config-path}/test/deploy/**"
            - "!${config-path}/test/e2e/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/internal/testing
              desc: only tests may import it
            - pkg: github.com/capi-runtime/runtime-sdk/test/
              desc: only tests may import it
            - pkg: sigs.k8s.io/controller-runtime/pkg/envtest
              desc: only tests may import it, because its init panics if no directory is writable
        # Users copy these, and a copy cannot import an internal package.
        copyable:
          files:
            - ${config-path}/examples/**
            - ${config-path}/test/extension/**
          list-mode: lax
          deny:
            - pkg: github.com/capi-runtime/runtime-sdk/internal/
              desc: users copy this code, so it may import only public packages
    gosec:
      excludes:
        # The commands are meant to read the files and run the programs that the user names.
        - G204
        - G304
        - G702
        - G703
        # It finds cross-site scripting in JSON responses, and not in every run.
        - G705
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
