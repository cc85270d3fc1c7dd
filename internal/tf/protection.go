package tf

import (
	"strings"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// protects returns the ID of an object that must not be deleted, and "" for any other.
func (r *Resource) protects(state shape.Value) string {
	if r.Protected == nil || state.IsNull() || !r.Protected(state) {
		return ""
	}
	return state.Get("id").Str()
}

// protectsFromReplacement is protects for a plan that has a configuration. Protection that the configuration asks for, or
// may turn out to ask for, counts before state has it: after an import or a move, or when the same edit adds it.
func (r *Resource) protectsFromReplacement(p *Plan) string {
	const argument = "deletion_protection"
	if r.Protected == nil {
		return ""
	}
	if configured := p.Config.Get(argument); configured.IsUnknown() || configured.Bool() {
		return r.protects(p.Prior.With(argument, cty.True))
	}
	return r.protects(p.Prior)
}

// checkDeletion fails unless id, which protects has returned, is "". deed says what is refused, such as "destroyed".
func (r *Resource) checkDeletion(id, deed string) error {
	if id == "" {
		return nil
	}
	return apierr.Problemf("Protected from deletion", "%s %q has deletion_protection, so it is not %s. If that is meant, first apply "+
		"deletion_protection = false, with the rest of its block as it was. To keep it and stop managing it, use a removed block with "+
		"destroy = false.", strings.ReplaceAll(r.Name, "_", " "), id, deed)
}

// checkReplacement refuses to replace a protected object. Terraform does not tell the provider of -replace or
// replace_triggered_by: it plans an update and then a creation. So the first plan leaves a note in private state for the second.
func (r *Resource) checkReplacement(p *Plan) error {
	if p.Creating() {
		return r.checkDeletion(p.Private.Protected, "replaced")
	}
	p.Private.Protected = r.protectsFromReplacement(p)
	if p.Updating() {
		return nil
	}
	return r.checkDeletion(p.Private.Protected, "replaced for a change of "+strings.Join(p.Replacing, " and "))
}
