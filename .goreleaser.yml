# The files, and the file names, that the Terraform and OpenTofu registries
# expect of a release. `make release-test` installs one with both CLIs.
version: 2
project_name: terraform-provider-sagemaker

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    goos: [darwin, freebsd, linux, windows]
    goarch: [amd64, arm64]
    env:
      - CGO_ENABLED=0
    flags:
      - -trimpath
    ldflags:
      - -s -w -X main.version={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE

checksum:
  algorithm: sha256
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The registries take a binary detached signature, not an armoured one.
signs:
  - artifacts: checksum
    args:
      - --batch
      - --local-user={{ .Env.GPG_FINGERPRINT }}
      - --output=${signature}
      - --detach-sign
      - ${artifact}

release:
  # Named here so that a checkout without a remote is valid too.
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "unpublished" }}'
    name: terraform-provider-sagemaker
  extra_files: *manifest
