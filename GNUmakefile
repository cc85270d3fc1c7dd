SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.NOTPARALLEL:

# The AWS SDK takes minutes to compile. With the same settings everywhere, one
# build cache serves the provider, the tests, the linters and the release.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false
export CHECKPOINT_DISABLE := 1

VERSION    ?= 0.1.0
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
FUZZTIME   ?= 30s
TOFU_TESTS ?= .
region     ?= $(or $(AWS_REGION),us-east-1)

NAMESPACE := $(shell awk -F/ '/^module /{print $$2}' go.mod)
PLATFORM   = $(shell go env GOOS)_$(shell go env GOARCH)
INSTALLED := $(foreach host,registry.terraform.io registry.opentofu.org,"$(PLUGIN_DIR)/$(host)/$(NAMESPACE)/sagemaker")
PROVIDER  := .build/bin/terraform-provider-sagemaker
BUILT     := SAGEMAKER_PROVIDER_BINARY="$(CURDIR)/$(PROVIDER)"
GET       := internal/tools/get

# `make lint` runs vet; go test would analyse every dependency once more for it.
# The linker and the tests spend much of their time collecting garbage.
GO_TEST := GOGC=400 go test -count=1 -vet=off -parallel 12
# LOCAL drops every opt-in, so that a test run reaches only what its recipe names.
LOCAL := env -u SAGEMAKER_ACC_REAL_AWS -u INTEROP_AWS_MIRROR -u INTEROP_AWS5_MIRROR -u INTEROP_MOTO_SERVER -u INTEROP_MLFLOW_PYTHON -u TF_ACC $(BUILT)

# $(call use-cli,COMMAND) makes tests use the CLI whose path COMMAND prints.
# terraform-plugin-testing assumes Terraform's registry host unless told otherwise.
use-cli = TF_ACC_TERRAFORM_PATH=$$($(1)); export TF_ACC_TERRAFORM_PATH; \
	if [[ $$("$$TF_ACC_TERRAFORM_PATH" version 2>/dev/null) == *"OpenTofu v"* ]]; then \
		export TF_ACC_PROVIDER_HOST=registry.opentofu.org TF_ACC_PROVIDER_NAMESPACE=$${TF_ACC_PROVIDER_NAMESPACE:-hashicorp}; \
	fi; echo "Using $$TF_ACC_TERRAFORM_PATH"
FIND_CLI := go run ./internal/cmd/findcli

.PHONY: $(shell awk -F: '/^[a-z-]+:/{print $$1}' GNUmakefile)

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## /{printf "  %-14s %s\n", $$1, $$2}' GNUmakefile

build: ## Build the provider into .build/bin
	go build -ldflags='-s -w -X main.version=$(VERSION)' -o $(PROVIDER) .

install: build ## Make the provider available to `terraform init` and `tofu init` in any folder
	@for provider in $(INSTALLED); do \
		mkdir -p "$$provider/$(VERSION)/$(PLATFORM)"; \
		install $(PROVIDER) "$$provider/$(VERSION)/$(PLATFORM)/terraform-provider-sagemaker_v$(VERSION)"; \
	done
	@echo 'Installed $(NAMESPACE)/sagemaker $(VERSION) in $(PLUGIN_DIR).'
	@echo 'Where an earlier build was used, remove its entry from .terraform.lock.hcl and run init again.'

uninstall: ## Remove what install added
	rm -rf $(INSTALLED)

simulator: ## Serve a local SageMaker on loopback (flags in ARGS)
	@go build -o .build/bin/simulator ./internal/cmd/simulator
	@exec .build/bin/simulator $(ARGS)

demo: build ## Deploy, roll out, stop two bad models, roll back and destroy, on the simulator
	@go build -o .build/bin/demo ./internal/cmd/demo
	@$(BUILT) exec .build/bin/demo

test: build ## Run the unit tests, and the acceptance tests on the simulator (go test flags in ARGS)
	@$(call use-cli,$(FIND_CLI)); \
	$(LOCAL) TF_ACC=1 $(GO_TEST) -timeout 30m ./... $(ARGS)

# The race detector needs cgo, and so a second build of every dependency. Less
# optimisation makes that build shorter and leaves all of it instrumented. SageMaker's
# schemas are too large for the compiler with none.
test-race: build ## Run the unit and protocol tests with the race detector (needs a C compiler)
	@$(LOCAL) CGO_ENABLED=1 $(GO_TEST) -short -race -gcflags='all=-l -dwarf=false' \
		-gcflags='github.com/aws/aws-sdk-go-v2/service/...=-N -l -dwarf=false' \
		-gcflags='github.com/aws/aws-sdk-go-v2/service/sagemaker/schemas=-l -dwarf=false' ./... $(ARGS)

testacc: real-aws build ## Run the acceptance tests on real AWS, which costs money (opt-in)
	@$(call use-cli,$(FIND_CLI)); \
	$(BUILT) TF_ACC=1 go test -count=1 -v -timeout 12h ./internal/provider -run '^TestAcc' $(ARGS)

probe: real-aws ## Ask real AWS about each unconfirmed behaviour, for about 1 USD (opt-in)
	@go build -o .build/bin/probe ./internal/cmd/probe
	@exec .build/bin/probe

sweep: real-aws ## Delete what testacc or probe left behind in a region (opt-in; region=us-east-1)
	go test -count=1 -v -timeout 2h ./internal/provider -sweep=$(region)

real-aws:
	@if [[ $${SAGEMAKER_ACC_REAL_AWS:-} != 1 || -z $${SAGEMAKER_ACC_ROLE_ARN:-} || \
		-z $${SAGEMAKER_ACC_IMAGE:-} || -z $${SAGEMAKER_ACC_MODEL_DATA_URL:-} ]]; then \
		printf '%s\n' >&2 \
			'This target creates or deletes billed resources in the AWS account of your credentials.' \
			'It runs only if all of these are set:' \
			'  SAGEMAKER_ACC_REAL_AWS=1' \
			'  SAGEMAKER_ACC_ROLE_ARN        an execution role that SageMaker can assume' \
			'  SAGEMAKER_ACC_IMAGE           an inference image in ECR' \
			'  SAGEMAKER_ACC_MODEL_DATA_URL  a model artifact in S3 for that image' \
			'docs/guides/assumptions.md has the optional ones. `make test` does the same on the simulator.'; \
		exit 1; \
	fi

soak: soak-cases soak-sequences ## Run every case of the enumeration, and 2,000 random sequences

soak-cases: ## Run a kill, a denial and a lost reply at every call of each story (ARGS=-soak.story=NAME for one)
	$(GO_TEST) -timeout 12h ./internal/testing/soak -v -run TestEnumeration -soak.every=1 $(ARGS)

soak-sequences: ## Run 2,000 random sequences of edits and faults (ARGS=-rapid.seed=0 for new ones)
	$(GO_TEST) -timeout 12h ./internal/testing/soak -run TestSequences -rapid.checks=2000 $(ARGS)

soak-mutants: ## Check that the sequences catch safeguards that are broken on purpose
	@internal/testing/soak/mutants

fuzz: ## Run each fuzz target for FUZZTIME
	@grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' internal | while IFS=': ' read -r file _ target; do \
		echo "$$target in $${file%/*}"; \
		go test -vet=off "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	done

interop: interop-peers interop-model interop-tofu interop-oldest ## Test with hashicorp/aws, moto, MLflow, OpenTofu and the oldest Terraform

interop-peers: build
	@$(call use-cli,$(GET) terraform); aws=$$($(GET) aws-mirror); moto=$$($(GET) moto); \
	$(LOCAL) TF_ACC=1 INTEROP_AWS_MIRROR="$$aws" INTEROP_MOTO_SERVER="$$moto" $(GO_TEST) -timeout 30m ./internal/testing/interop $(ARGS)

interop-model: build
	@$(call use-cli,$(GET) terraform); python=$$($(GET) mlflow); \
	$(LOCAL) TF_ACC=1 INTEROP_MLFLOW_PYTHON="$$python" $(GO_TEST) -timeout 30m ./internal/testing/interop -run RealModel $(ARGS)

interop-tofu: build
	@$(call use-cli,$(GET) tofu); \
	$(LOCAL) TF_ACC=1 SAGEMAKER_TEST_CLI=1 $(GO_TEST) -timeout 30m ./internal/provider/... -run '$(TOFU_TESTS)' $(ARGS)

interop-oldest: build
	@$(call use-cli,$(GET) terraform-oldest); \
	$(LOCAL) TF_ACC=1 SAGEMAKER_TEST_CLI=1 $(GO_TEST) -timeout 30m ./internal/provider/... -run '^TestAcc.*_basic$$' $(ARGS)

fixtures: build ## Record the states of hashicorp/aws 5 and 6 in test-fixtures again
	@$(call use-cli,$(GET) terraform); aws=$$($(GET) aws-mirror); aws5=$$($(GET) aws5-mirror); \
	$(LOCAL) TF_ACC=1 INTEROP_AWS_MIRROR="$$aws" INTEROP_AWS5_MIRROR="$$aws5" $(GO_TEST) -timeout 30m ./internal/testing/interop $(ARGS)

record-release: build ## Save this build's state and scenes in test-fixtures/released (RELEASE=0.2.0)
	@$(call use-cli,$(GET) terraform); \
	$(LOCAL) TF_ACC=1 $(GO_TEST) -timeout 30m ./internal/provider -run EveryRelease \
		-record-release '$(or $(RELEASE),$(error Set RELEASE to the name to save them under))' $(ARGS)

images: ## Refresh the table of images (ARGS='-sdk <aws/sagemaker-python-sdk> -dlc <aws/deep-learning-containers>')
	@$(call use-cli,$(GET) terraform); aws=$$($(GET) aws-mirror); go run ./internal/cmd/images -aws-mirror "$$aws" $(ARGS)

bench: build ## Compare speed and memory with hashicorp/aws (ARGS=-h lists the flags)
	@go build -o .build/bin/bench ./internal/cmd/bench
	@$(call use-cli,$(GET) terraform); aws=$$($(GET) aws-mirror); \
	$(BUILT) exec .build/bin/bench -aws-mirror "$$aws" $(ARGS)

bench-calls: build ## Run only the rows of bench that count calls, without hashicorp/aws (ARGS='-stacks 10' is quicker)
	@go build -o .build/bin/bench ./internal/cmd/bench
	@$(call use-cli,$(FIND_CLI)); \
	$(BUILT) exec .build/bin/bench -runs 1 -rows crowd,similar-edit,similar-rollout,shared-model $(ARGS)

lint: vet lint-go lint-workflows ## Run go vet, golangci-lint and actionlint

vet:
	go vet ./...

lint-go:
	@tool=$$($(GET) golangci-lint); "$$tool" run ./...

lint-workflows:
	@tool=$$($(GET) actionlint); "$$tool"

TFPLUGINDOCS_FLAGS := --provider-name sagemaker --providers-schema .build/schema.json
generate-docs = tool=$$($(GET) tfplugindocs); "$$tool" generate $(TFPLUGINDOCS_FLAGS) \
	--rendered-provider-name SageMaker --website-source-dir internal/tools/templates --rendered-website-dir $(1) >/dev/null; \
	go run ./internal/cmd/foldblocks $(1)

schema: build
	@$(call use-cli,$(GET) terraform); $(BUILT) go run ./internal/cmd/schema >.build/schema.json

docs: schema ## Generate docs/ from the schemas, examples/ and internal/tools/templates
	@$(call generate-docs,docs)

docs-check: schema ## Fail if docs/ is stale or not valid for the registry
	@rm -rf .build/docs; $(call generate-docs,.build/docs)
	@diff -ru docs .build/docs || { echo 'docs/ is stale: run `make docs`.' >&2; exit 1; }
	@tool=$$($(GET) tfplugindocs); "$$tool" validate $(TFPLUGINDOCS_FLAGS) 2>&1 | sed '/\[DEBUG\]/d'
	@echo 'docs/ is current and valid.'

release-test: ## Build and sign a release, and install it from a local registry (needs gpg)
	@goreleaser=$$($(GET) goreleaser); terraform=$$($(GET) terraform); tofu=$$($(GET) tofu); \
	RELEASE_TEST_GORELEASER="$$goreleaser" RELEASE_TEST_TERRAFORM="$$terraform" RELEASE_TEST_TOFU="$$tofu" \
		$(GO_TEST) -timeout 20m ./internal/testing/releasetest $(ARGS)

clean: ## Remove builds and installed tools
	rm -rf .build dist
