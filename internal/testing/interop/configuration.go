// Package interop checks the provider against software that others wrote:
// hashicorp/aws and moto. Its tests skip unless the makefile's variables say
// where those are. It also keeps the fixtures in test-fixtures/hashicorp-aws,
// with which other packages test a migration without hashicorp/aws.
package interop

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// AWSSource is the source address of hashicorp/aws.
const AWSSource = "hashicorp/aws"

func fixtures(e *acctest.Env) string { return e.Fixture("hashicorp-aws") }

// Form turns one file of the fixtures' configuration into what a user would have at some stage of a migration.
type Form func(hcl string) string

var (
	resourceHeader = regexp.MustCompile(`(?m)^resource "aws_(sagemaker_\w+)" "(\w+)" \{$`)
	providerBlock  = regexp.MustCompile(`(?ms)^provider "aws" (\{.*?^\})`)
)

// Original leaves every resource with hashicorp/aws.
func Original(hcl string) string { return hcl }

// Switched adds one line to each resource.
func Switched(hcl string) string {
	return withOurProvider(resourceHeader.ReplaceAllString(hcl, "$0\n  provider = sagemaker"))
}

// Moved gives each resource this provider's own type, and a moved block.
func Moved(hcl string) string {
	var moves strings.Builder
	for _, m := range resourceHeader.FindAllStringSubmatch(hcl, -1) {
		fmt.Fprintf(&moves, "\nmoved {\n  from = aws_%[1]s.%[2]s\n  to   = %[1]s.%[2]s\n}\n", m[1], m[2])
	}
	return withOurProvider(strings.ReplaceAll(hcl, "aws_sagemaker_", "sagemaker_")) + moves.String()
}

func withOurProvider(hcl string) string {
	return providerBlock.ReplaceAllString(hcl, "$0\n\nprovider \"sagemaker\" $1")
}

// Configure writes the fixtures' configuration in a form, and installs its module.
func Configure(e *acctest.Env, form Form) {
	e.T.Helper()
	files := os.DirFS(filepath.Join(fixtures(e), "configuration"))
	e.Must(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return e.Write(path.Join(name, "versions.tf"), tfcli.RequiredProviders())
		}
		hcl, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return e.Write(name, form(string(hcl)))
	}))
	if _, err := os.Stat(filepath.Join(e.Dir, ".terraform", "modules")); err != nil {
		e.Exits(0, "get")
	}
}
