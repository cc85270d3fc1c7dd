version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    # The gate is the only way to create or delete a model or configuration, and the catalog only reads.
    forbidigo:
      forbid:
        - pattern: \.(Create|Delete)(Model|EndpointConfig)$
          msg: only the gate of package custody creates and deletes these
        - pattern: \.(Create|Update|Delete|Add)(Endpoint|InferenceComponent|Tags)(WeightsAndCapacities|RuntimeConfig)?$|\.Retag$
          msg: the catalog only reads
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point one way: provider; tf and upgrade; rollout; fleet; proof and scaling; custody;
    # catalog and studio; the small packages. The simulator shares no code with any of them.
    depguard:
      rules:
        shipped-code:
          files:
            - ${base-path}/main.go
            - "**/internal/**"
            - "!**/internal/{cmd,simulator,testing}/**"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator
              desc: the provider knows nothing of the simulator
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing
              desc: it is for tests and tools
            - pkg: github.com/hashicorp/terraform-plugin-testing
              desc: it is for tests
        protocol:
          files:
            - "**/internal/tf/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody
              desc: tf knows no resource
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet
              desc: tf knows no resource
        rules-of-the-service:
          files:
            - "**/internal/{upgrade,rollout,fleet,fleet/*,proof,custody,budget,smoke,replay,guardrail,images,jumpstart,hardware,scaling,catalog,studio}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf
              desc: it works on the AWS SDK's types
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape
              desc: it works on the AWS SDK's types
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: it works on the AWS SDK's types
            - pkg: github.com/hashicorp/terraform-plugin-go
              desc: it works on the AWS SDK's types
            - pkg: github.com/hashicorp/go-cty
              desc: it works on the AWS SDK's types
        below-the-rollout:
          files:
            - "**/internal/{fleet,proof,scaling,custody,catalog,studio}/**"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade
              desc: imports point toward this package
        below-the-fleets:
          files:
            - "**/internal/{proof,scaling,custody,catalog}/**"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet
              desc: imports point toward this package
        catalog:
          files:
            - "**/internal/catalog/**"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof
              desc: imports point toward this package
        foundations:
          files:
            - "**/internal/{shape,object,notice,redact,wait,apierr,awsclient}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling
              desc: imports point toward this package
            - pkg: github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog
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
      - linters: [forbidigo]
        text: only the gate
        path: _test\.go|internal/(custody/calls\.go|cmd/|testing/)
      - linters: [forbidigo]
        text: the catalog only reads
        path-except: internal/catalog/

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
