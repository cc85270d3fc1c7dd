// Package studio defines the resources of SageMaker Studio.
package studio

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio/settings"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resources returns the package's types.
func Resources() []*tf.Resource { return []*tf.Resource{domainResource(), userProfileResource()} }

// memory is the private state of a domain or a profile.
type memory struct {
	// Created is by this machine's clock. A young object may be invisible to a read.
	Created time.Time `json:"created,omitzero"`
	// Incarnation is a profile's CreationTime, which tells it from a later one of the same name.
	Incarnation time.Time `json:"incarnation,omitzero"`
	Studio      struct {
		settings.Memory
		// Successor is set only in the plan of a creation. Terraform hands that plan's
		// private state to the deletion that is the other half of a replacement.
		Successor *successor `json:"successor,omitempty"`
	} `json:"studio,omitzero"`
}

func newMemory() any { return new(memory) }

func memoryOf(m *tf.PrivateState) *memory { return tf.Own[memory](m) }

// A deletion may have to wait for apps, and one of those can take 20 minutes.
var studioTimeouts = tf.Timeouts{Create: time.Hour, Update: time.Hour, Delete: 2 * time.Hour}

// successor is what the configuration of a new domain or profile says about
// deleting the one that it replaces, if any.
type successor struct {
	DeleteVolume bool `json:"delete_volume,omitempty"`
	StopApps     bool `json:"stop_apps,omitempty"`
}

func planSuccessor(p *tf.Plan, deleteVolume bool) {
	memoryOf(p.Private).Studio.Successor = &successor{DeleteVolume: deleteVolume, StopApps: p.Config.Get("force_delete_apps").Bool()}
}

func stopsApps(op *tf.Operation) bool {
	if next := memoryOf(op.Private).Studio.Successor; next != nil {
		return next.StopApps
	}
	return op.State.Get("force_delete_apps").Bool()
}

// checkNotWanted keeps what this run has also tried to create, under another address. Even if that
// create could follow the delete, it would begin with empty home directories, which nobody has allowed.
func checkNotWanted(op *tf.Operation, what string) error {
	if op.Successor != tf.Waiting && op.Successor != tf.GaveUp {
		return nil
	}
	return apierr.Problemf("Deletion refused", "%s was kept, because the configuration has it under another address too. "+
		"Add a moved block, and it stays as it is, with its files.", what)
}

// guardReplacement refuses a replacement unless the configuration allows it, and
// then warns of it. loss says what becomes of the files.
func guardReplacement(ctx context.Context, p *tf.Plan, what, loss string) error {
	causes := slices.Sorted(slices.Values(p.Replacing))
	edit := "Changing " + strings.Join(causes, " and ")
	var unknown []string
	for _, name := range causes {
		if !p.Config.Get(name).IsWhollyKnown() {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		loss += "\n\nThe value of " + strings.Join(unknown, " and ") + " is not known until apply, which counts as a change. " +
			"If it is going to stay the same, apply what it depends on first, with -target."
	}
	if p.Config.Get("allow_replacement").Bool() {
		notice.Warn(ctx, "Replacing "+what, "%s replaces it. %s", edit, loss)
		return nil
	}
	return tf.AttributeErrorf(causes[0], "Replacement refused", "%s needs %s to be replaced. %s\n\n"+
		"Revert the edit, or set allow_replacement = true on this resource to go on.", edit, what, loss)
}

// planStatus plans the outputs that an update changes, and an update of an object whose last one failed.
func planStatus(ctx context.Context, p *tf.Plan, what string, changes bool) {
	switch status := p.Prior.Get("status").Str(); {
	case status == studio.Failed, status == studio.DeleteFailed:
		notice.Warn(ctx, tf.Sentence(what)+" is "+status,
			"SageMaker's reason: %s\n\nThe provider does not replace it unasked. To do so, apply with -replace.",
			p.Prior.Get("failure_reason").Str())
	case status == studio.UpdateFailed, changes && status != studio.InService:
		p.Unknown("status", "failure_reason")
	}
}

// callsUpdate reports whether an update has more to do than tags and state.
func callsUpdate(op *tf.Operation, fields shape.Fields) bool {
	return op.Planned.Get("status").IsUnknown() || slices.ContainsFunc(fields, func(f shape.Field) bool { return op.Changes(f.Name()) })
}

// updateStudioLocals records the edits that need no update of the object itself.
func updateStudioLocals(ctx context.Context, op *tf.Operation) error {
	op.Commit("allow_replacement", "force_delete_apps", "timeouts")
	return tf.UpdateTags(ctx, op)
}

// flattenStudioOutputs records what SageMaker decides.
func flattenStudioOutputs(op *tf.Operation, arn string, described any) {
	outputs := slices.DeleteFunc(slices.Clone(op.Fields), func(f shape.Field) bool { return !f.IsOutput() })
	op.State = outputs.Flatten(described, op.State)
	op.SetString("arn", arn)
}

func readStudioTags(ctx context.Context, op *tf.Operation) error {
	tags, err := object.ListTags(ctx, op.AWS, op.State.Get("arn").Str())
	if err == nil {
		op.SetTags(tags)
	}
	return err
}

func planSettings(ctx context.Context, p *tf.Plan, s settings.Settings) {
	p.Planned = s.Plan(p.Prior, p.Config, p.Exact, p.Planned)
	s.WarnOfForeign(ctx, p.Config, p.Planned)
}

// recordNewSettings keeps all the settings of a new object, as an import would.
func recordNewSettings(op *tf.Operation, s settings.Settings, described any) {
	op.State = s.Observe(op.State, described, true)
	op.Keep(s.Fields.Names()...)
	own := &memoryOf(op.Private).Studio
	own.Given = slices.DeleteFunc(settings.Addresses(s.Fields, op.State),
		func(address string) bool { return slices.Contains(own.Written, address) })
}

// concludeUpdate records the settings after an update that ended with err.
func concludeUpdate(ctx context.Context, op *tf.Operation, s settings.Settings, described any, err error) error {
	observed := s.Conclude(ctx, settings.Update{Prior: op.Prior, Planned: op.Planned, Config: op.Config}, described, err)
	memoryOf(op.Private).Studio.Memory = s.Memory
	if observed.IsSet() {
		for _, name := range s.Fields.Names() {
			op.Set(name, observed.Get(name).Raw())
		}
	}
	return err
}

// completeUsers and completeSpaces add what SageMaker wants along with the settings that are sent. Any of them may be nil.
func completeUsers(sent, live *types.UserSettings) {
	none := &types.UserSettings{}
	settings.CompleteJupyterServer(cmp.Or(sent, none).JupyterServerAppSettings, cmp.Or(live, none).JupyterServerAppSettings)
}

func completeSpaces(sent, live *types.DefaultSpaceSettings) {
	none := &types.DefaultSpaceSettings{}
	settings.CompleteJupyterServer(cmp.Or(sent, none).JupyterServerAppSettings, cmp.Or(live, none).JupyterServerAppSettings)
}
