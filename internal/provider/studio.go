package provider

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio"
)

// A deletion may have to wait for apps, and one of those can take 20 minutes.
var studioTimeouts = timeouts{create: time.Hour, update: time.Hour, delete: 2 * time.Hour}

// successor is what the configuration of a new domain or profile says about
// deleting the one that it replaces, if any.
type successor struct {
	DeleteVolume bool `json:"delete_volume,omitempty"`
	StopApps     bool `json:"stop_apps,omitempty"`
}

func planSuccessor(p *plan) {
	p.memory.Studio.Successor = &successor{
		DeleteVolume: p.config.Get("allow_replacement").Bool() && deletesVolume(p.config),
		StopApps:     p.config.Get("force_delete_apps").Bool(),
	}
}

func (op *operation) stopsApps() bool {
	if next := op.memory.Studio.Successor; next != nil {
		return next.StopApps
	}
	return op.state.Get("force_delete_apps").Bool()
}

// guardReplacement refuses a replacement unless the configuration allows it, and
// then warns of it. loss says what becomes of the files.
func guardReplacement(ctx context.Context, p *plan, what, loss string) error {
	causes := slices.Sorted(slices.Values(p.replacing))
	edit := "Changing " + strings.Join(causes, " and ")
	var unknown []string
	for _, name := range causes {
		if !p.config.Get(name).IsWhollyKnown() {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		loss += "\n\nThe value of " + strings.Join(unknown, " and ") + " is not known until apply, which counts as a change. " +
			"If it is going to stay the same, apply what it depends on first, with -target."
	}
	if p.config.Get("allow_replacement").Bool() {
		notice.Warn(ctx, "Replacing "+what, "%s replaces it. %s", edit, loss)
		return nil
	}
	return attributeErrorf(causes[0], "Replacement refused", "%s needs %s to be replaced. %s\n\n"+
		"Revert the edit, or set allow_replacement = true on this resource to go on.", edit, what, loss)
}

// planStatus plans the outputs that an update changes, and an update of an object whose last one failed.
func planStatus(ctx context.Context, p *plan, what string, changes bool) {
	switch status := p.prior.Get("status").Str(); {
	case status == studio.Failed, status == studio.DeleteFailed:
		notice.Warn(ctx, sentence(what)+" is "+status, "SageMaker's reason: %s\n\nThe provider does not replace it unasked. To do so, apply with -replace.",
			p.prior.Get("failure_reason").Str())
	case status == studio.UpdateFailed, changes && status != studio.InService:
		p.unknown("status", "failure_reason")
	}
}

// callsUpdate reports whether an update has more to do than tags and state.
func (op *operation) callsUpdate(fields shape.Fields) bool {
	return op.planned.Get("status").IsUnknown() || slices.ContainsFunc(fields, func(f shape.Field) bool { return op.changes(f.Name()) })
}

// updateStudioLocals records the edits that need no update of the object itself.
func updateStudioLocals(ctx context.Context, op *operation) error {
	op.commit("allow_replacement", "force_delete_apps", "timeouts")
	return updateTags(ctx, op)
}

// flattenStudioOutputs records what SageMaker decides.
func (op *operation) flattenStudioOutputs(arn string, described any) {
	outputs := slices.DeleteFunc(slices.Clone(op.fields), func(f shape.Field) bool { return !f.IsOutput() })
	op.state = outputs.Flatten(described, op.state)
	op.setString("arn", arn)
}

func readStudioTags(ctx context.Context, op *operation) error {
	tags, err := object.ListTags(ctx, op.aws, op.state.Get("arn").Str())
	if err == nil {
		op.setTags(tags)
	}
	return err
}
