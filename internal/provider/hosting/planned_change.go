package hosting

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Terraform plans each change again at apply, and fails unless a value that was known comes out the same. So planned_change
// is made only of state and of the resource's own arguments. Where anything else could alter it, it is unknown, and a warning says it.

// The kinds of change.
const (
	newFleet = "new fleet"
	InPlace  = "in place"
	Resume   = "resume"
	Replace  = "replace"
)

// Untouched is the reason of a change that leaves the fleet alone.
const Untouched = "what serves is not touched"

// Change is what planned_change says.
type Change struct {
	Kind     string
	Why, How []string
	// Open says that values which are not known yet may lead to another.
	Open bool
}

func (c Change) String() string {
	return c.Kind + ": " + strings.Join(append([]string{strings.Join(c.Why, ", ")}, c.How...), "; ")
}

// Announce puts a change in the plan.
func Announce(ctx context.Context, p *tf.Plan, subject catalog.Ref, c Change) {
	if !c.Open || p.IsApplying() {
		setPlannedChange(p, c)
		return
	}
	p.Unknown("planned_change")
	if p.IsOnline() && !p.Creating() {
		notice.Warn(ctx, "Planned change of "+subject.String(), "As far as it is known before the apply, %s.", c)
	}
}

// setPlannedChange never repeats the last text, which Terraform would hide as unchanged.
func setPlannedChange(p *tf.Plan, c Change) {
	text := c.String()
	if text == p.Prior.Get("planned_change").Str() {
		text += " (again)"
	}
	p.Set("planned_change", cty.StringVal(text))
}

// AnnounceQuietEdit is for an update that leaves the fleet alone, if there is one.
func AnnounceQuietEdit(p *tf.Plan) {
	switch {
	case p.Planned.Raw().RawEquals(p.Prior.Raw()):
	case p.Planned.IsWhollyKnown() && p.Config.IsWhollyKnown():
		setPlannedChange(p, Change{Kind: InPlace, Why: []string{Untouched}})
	default:
		p.Unknown("planned_change")
	}
}

// Changing words edits: of is a variant's name, or "".
func Changing(arguments []string, of string) []string {
	if len(arguments) == 0 {
		return nil
	}
	last, verb := len(arguments)-1, "changes"
	names := arguments[last]
	if last > 0 {
		names = strings.Join(arguments[:last], ", ") + " and " + names
	}
	if last > 0 || strings.HasSuffix(names, "s") {
		verb = "change"
	}
	if of != "" {
		names = "the " + names + " of " + of
	}
	return []string{names + " " + verb}
}

// Edited names the fields that differ between two objects.
func Edited(fields shape.Fields, before, after shape.Value) (names []string) {
	for _, f := range fields {
		was, now := before.Get(f.Name()), after.Get(f.Name())
		if !f.IsOutput() && !f.IsWriteOnly() && (!now.IsWhollyKnown() || !f.MayDescribe(now, was)) {
			names = append(names, f.Name())
		}
	}
	return names
}

// remainders words the steps that start no instances.
var remainders = map[rollout.Step]string{
	rollout.Verify:  "what serves is checked",
	rollout.Restore: "its autoscaling and its size are restored",
	rollout.Adjust:  "counts and weights are set",
	rollout.Sweep:   "what is left over is deleted",
}

// ChangeOf gives the kind of a visit, and the reasons that lie in the fleet itself. The caller adds the edits, and how a new fleet comes.
func ChangeOf(p *tf.Plan, r *rollout.Record, f rollout.Forecast) Change {
	c := Change{Kind: InPlace, Open: f.Open || p.MayHaveDrifted()}
	if StartsFleet(f.Next) {
		c.Kind = newFleet
	}
	switch status := p.Prior.Get("status").Str(); {
	case f.Resumes:
		c.Kind, c.Why = Resume, []string{"an earlier rollout is unfinished"}
	case rollout.StatusOf(status) == rollout.Impaired:
		c.Why = []string{"it is " + status}
	case f.First == rollout.Wait && r.Phase == rollout.Idle:
		c.Kind, c.Why = newFleet, []string{"an update made by hand is under way, and is undone once it has ended"}
	case r.Serving.RunsOtherImages:
		c.Why = []string{"AWS shows it to run another image than its model holds"}
	case f.Next == rollout.Verify && r.Serving.NewBase:
		c.Why = []string{"it has not passed its smoke tests since its base had a rollout"}
	case f.Next == rollout.Verify:
		c.Why = []string{"its instances have not passed the smoke tests yet"}
	}
	if rest := remainders[f.Next]; rest != "" && (f.Resumes || f.Next != rollout.Adjust) {
		c.How = []string{rest}
	}
	return c
}

// Tryout is what decides how a new fleet gets its traffic, beside the rollout block.
type Tryout struct {
	Fleet guardrail.Fleet
	// Candidate words the test on one.
	Candidate string
	// WayBack says that it is the previous revision, and MayGoBack that only the apply can tell.
	WayBack, MayGoBack bool
}

// Words returns how the traffic moves, and whether that is certain.
func (pr Tryout) Words(p *tf.Plan) (how string, known bool) {
	block, tests, own := p.Planned.Get("rollout"), p.Planned.Get("smoke_test"), p.Planned.Get("deployment_config")
	fast := block.IsSet() && block.Get("fast_revert").BoolOr(true)
	known = block.IsWhollyKnown() && own.IsWhollyKnown() && !tests.IsUnknown() && (!fast || tests.IsWhollyKnown())
	policy := PolicyOf(p)
	pr.Fleet.OwnPolicy = own.IsSet()
	switch {
	case fast && pr.WayBack && policy.HasLimits():
		return fmt.Sprintf("back to the previous revision, all traffic at once, with its limits watched for %d s", policy.Bake()), known
	case fast && pr.WayBack:
		return "back to the previous revision, all traffic at once", known
	case p.Fields.Has("retain_deployment_config") && p.Planned.Get("retain_deployment_config").Bool() && !own.IsSet():
		how = "the traffic moves as it did the last time"
	case len(pr.Fleet.Counts) == 0 && !own.IsSet():
		how = "all traffic at once"
	default:
		how = policy.Words(pr.Fleet)
	}
	if testsFirst(p.Planned) {
		how = pr.Candidate + ", then " + how
	} else if tests.IsSet() {
		how += ", then the smoke tests"
	}
	if fast && pr.MayGoBack {
		how += " (at once, if it is the previous revision)"
	}
	return how, known
}

// PlanDeploy makes the apply visit the fleet, and leaves open what any visit may change.
func PlanDeploy(p *tf.Plan, first rollout.Step) {
	PrivateOf(p.Private).NeedsDeploy = true
	if p.Prior.Get("status").Str() != catalog.InService {
		p.Unknown("status")
	}
	if p.Prior.Get("pending_rollout").IsSet() {
		p.Unknown("pending_rollout", "failure_reason")
	}
	if p.Prior.Get("failure_reason").IsSet() || first == rollout.Wait {
		p.Unknown("failure_reason")
	}
	if first != rollout.Adjust {
		p.Unknown("revision")
	}
}

// Blurred returns an object in which some attributes are unknown.
func Blurred(v shape.Value, names ...string) shape.Value {
	for _, name := range names {
		v = v.With(name, cty.UnknownVal(v.Get(name).Raw().Type()))
	}
	return v
}

// FromTo words the change of a value.
func FromTo[T any](what string, before, after T) string {
	return fmt.Sprintf("%s goes from %v to %v", what, before, after)
}
