package hosting

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file holds the secrets that AWS has and state does not: those that an import has found, and write-only ones.

// Withhold takes credentials out of what a read has just put in state. An import decides which they are.
// Under hashicorp/aws's type names, it stores all that hashicorp/aws would.
func Withhold(ctx context.Context, op *tf.Operation, subject catalog.Ref) {
	own := PrivateOf(op.Private)
	if !op.Importing() || op.IsAliased {
		op.State, _ = blocks.WithoutVariables(op.Fields, op.State, func(key, _ string) bool { return own.Withheld[key] > 0 })
		return
	}
	if op.State, own.Withheld = blocks.WithoutVariables(op.Fields, op.State, redact.IsCredential); len(own.Withheld) > 0 {
		notice.Warn(ctx, "Credentials were left out", "The environment of %s has %s. That stays in AWS, and out of state and generated "+
			"configuration. The first plan that needs it asks for it in %s.", subject, keysOf(own.Withheld), blocks.SecretsArgument)
	}
}

func keysOf(withheld map[string]int) string {
	return strings.Join(slices.Sorted(maps.Keys(withheld)), ", ")
}

// AskForWithheld is for a plan that makes the containers anew. They would lose what the import has left out.
func AskForWithheld(p *tf.Plan) error {
	missing := blocks.Lacking(p.Fields, p.Fields.WithWriteOnly(p.Config, p.Revealed()), PrivateOf(p.Private).Withheld)
	if len(missing) == 0 {
		return nil
	}
	return apierr.Problemf("A credential is missing", "This change makes the container anew, and it would lose %s, which the import "+
		"has left in AWS. Give each container that needs it:\n\n  %s = jsonencode({ %s = var.secret })\n  %[2]s_version = 1\n\n"+
		"To do without it, write %[3]s = null in environment.", strings.Join(missing, ", "), blocks.SecretsArgument, missing[0])
}

// HasSecrets reports whether a plan has write-only values, and knows them all.
func HasSecrets(p *tf.Plan) bool { return blocks.KnowsSecrets(p.Fields, p.Revealed()) }

// WarnOfOtherSecrets is for models that stay as they are in AWS.
func WarnOfOtherSecrets(ctx context.Context, p *tf.Plan, subject catalog.Ref, wanted ...*catalog.Spec) {
	for _, model := range wanted {
		live, _ := CatalogOf(p.Region).Peek(ctx, model.Ref(), catalog.ThisRun) // If it cannot be read, nothing can be said.
		if live != nil && !live.HasSecretsOf(model) {
			WarnOfUnsentSecrets(ctx, subject)
		}
	}
}

// WarnOfUnsentSecrets shows no value, and no key.
func WarnOfUnsentSecrets(ctx context.Context, subject catalog.Ref) {
	notice.Warn(ctx, "A secret differs from the live one", "%s of %s is not what AWS holds, and its version is unchanged, so the "+
		"new value is not sent. Raise %[1]s_version to roll it out.", blocks.SecretsArgument, subject)
}
