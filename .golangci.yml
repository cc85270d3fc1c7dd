version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point one way: provider, then hosting and studio, then wait,
    # apierr and awsclient. The simulator shares no code with any of them.
    depguard:
      rules:
        shipped-code:
          files:
            - ${base-path}/main.go
            - "**/internal/{provider,hosting,studio,shape,object,notice,wait,apierr,awsclient}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator
              desc: the provider knows nothing of the simulator
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli
              desc: it is for tests and tools
            - pkg: github.com/hashicorp/terraform-plugin-testing
              desc: it is for tests
        rules-of-the-service:
          files:
            - "**/internal/{hosting,studio}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: imports point away from provider
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape
              desc: hosting and studio work on the AWS SDK's types
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: hosting and studio work on the AWS SDK's types
            - pkg: github.com/hashicorp/terraform-plugin-go
              desc: hosting and studio work on the AWS SDK's types
            - pkg: github.com/hashicorp/go-cty
              desc: hosting and studio work on the AWS SDK's types
        foundations:
          files:
            - "**/internal/{shape,object,notice,wait,apierr,awsclient}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio
              desc: imports point toward this package
        simulator:
          list-mode: lax
          files:
            - "**/internal/simulator/**"
            - "!$test"
          allow:
            - github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker
              desc: a witness shares no code with what it checks

  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test helper's parameter documents the call even while every caller passes the same value.
      - path: _test\.go
        linters: [unparam]

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
