package component

import (
	"context"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// An adapter takes its smoke tests after each rollout of its base. If the base's name is typed out, Terraform may plan and
// apply the two in any order. So each leaves a note, and whichever finds the order wrong refuses to go on.

// These are the values of a baseKey.
const baseStays, baseMoves, baseHasMoved = "stays", "moves", "has moved"

func baseKey(region *tf.Region, base string) string {
	return "base " + region.AWS.Region + " " + strings.ToLower(base)
}

// passedOverKey names an adapter that has been planned without its base's rollout.
func passedOverKey(region *tf.Region, base string) string {
	return "adapter of " + baseKey(region, base)
}

const orderAdvice = "Write the adapter's base_inference_component_name as a reference, such as sagemaker_inference_component.base.name, " +
	"or add depends_on. Then apply again."

func baseOf(v shape.Value) string {
	return v.Get("specification").Get("base_inference_component_name").Str()
}

// noteBase is for the plan of a component that exists. moves says that this run may give it new copies.
func noteBase(p *tf.Plan, moves bool) error {
	name := p.Prior.Get("id").Str()
	key, adapterKey := baseKey(p.Region, name), passedOverKey(p.Region, name)
	if !moves {
		p.Notes.Put(key, baseStays)
		return nil
	}
	if p.Notes.Get(key) == baseStays { // that was an earlier run block of `terraform test`
		p.Notes.Put(adapterKey, "")
	}
	p.Notes.Put(key, baseMoves)
	if adapter := p.Notes.Get(adapterKey); adapter != "" {
		return apierr.Problemf("An adapter would go untested", "This plan rolls out %q, but Terraform planned its adapter %q first, so the "+
			"adapter would skip its smoke tests. %s", name, adapter, orderAdvice)
	}
	return nil
}

// expectBase is for the plan of an adapter that exists. It reports whether this run rolls its base out.
func expectBase(p *tf.Plan) bool {
	base := baseOf(p.Prior)
	if base == "" || !blocks.MayHaveTests(p.Planned) {
		return false
	}
	moves := func() bool {
		return slices.Contains([]string{baseMoves, baseHasMoved}, p.Notes.Get(baseKey(p.Region, base)))
	}
	if !moves() {
		p.Notes.Put(passedOverKey(p.Region, base), p.Prior.Get("id").Str())
	}
	return moves() // also if that was noted just now
}

// requireBaseFirst is for the update of a component.
func requireBaseFirst(op *tf.Operation) error {
	base := baseOf(op.Prior)
	if !blocks.MayHaveTests(op.Planned) || op.Notes.Get(baseKey(op.Region, base)) != baseMoves {
		return nil
	}
	return apierr.Problemf("Smoke test could not be run", "Adapter %q is unchanged and untested: the rollout of its base, %q, "+
		"is not over, and nothing tells Terraform that it comes first. %s", op.ID(), base, orderAdvice)
}

// noteBaseApplied is for the end of a component's update.
func noteBaseApplied(op *tf.Operation) {
	if key := baseKey(op.Region, op.ID()); op.Notes.Get(key) == baseMoves {
		op.Notes.Put(key, baseHasMoved)
	}
}

// warnOfAdapters is for a rollout. Adapters that cannot be listed go unnamed.
func warnOfAdapters(ctx context.Context, p *tf.Plan) {
	if !p.IsOnline() || p.IsApplying() || baseOf(p.Prior) != "" {
		return
	}
	adapters, _ := hosting.CatalogOf(p.Region).AdaptersOf(ctx, p.Prior.Get("endpoint_name").Str(), p.Prior.Get("id").Str(), catalog.ThisRun)
	if adapters = slices.DeleteFunc(adapters, custody.IsCandidate); len(adapters) > 0 {
		notice.Warn(ctx, "Adapters move with their base", "The new copies of %q also serve %s. Each is tried on the candidate, if there is "+
			"one, and takes its own smoke tests in the apply that manages it.", p.Prior.Get("id").Str(), catalog.List(adapters))
	}
}
