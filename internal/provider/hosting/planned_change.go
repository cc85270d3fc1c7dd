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
	checkEditedReplays(ctx, p)
	// The plan at apply may come before this run has changed anything, and see less than the first if nothing orders the resources.
	key := "announced " + subject.String()
	if p.Updating() && p.Region != nil {
		if c.Open = c.Open && p.Notes.Get(key) == ""; !c.Open {
			p.Notes.Put(key, "yes")
		}
	}
	if !c.Open || p.IsApplying() {
		setPlannedChange(p, c)
		return
	}
	p.Unknown("planned_change")
	if p.IsOnline() && !p.Creating() {
		notice.Warn(ctx, "Planned change of "+subject.String(), "As far as it is known before the apply, %s.", c)
	}
}

// setPlannedChange never repeats the last text, which Terraform would hide as unchanged. A full stop is enough for that.
func setPlannedChange(p *tf.Plan, c Change) {
	text := c.String()
	if text == p.Prior.Get("planned_change").Str() {
		text += "."
	}
	p.Set("planned_change", cty.StringVal(text))
}

// AnnounceQuietEdit is for an update that leaves the fleet alone, if there is one.
func AnnounceQuietEdit(ctx context.Context, p *tf.Plan) {
	checkEditedReplays(ctx, p)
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
	rollout.Verify:       "what serves is checked",
	rollout.Restore:      "its autoscaling and its size are restored",
	rollout.Adjust:       "counts and weights are set",
	rollout.Sweep:        "what is left over is deleted",
	rollout.Keep:         "what is left over is deleted",
	rollout.DeleteAlarms: "what is left over is deleted",
}

// ChangeOf gives the kind of a visit, and the reasons that lie in the fleet itself. The caller adds the edits, and how a new fleet comes.
func ChangeOf(p *tf.Plan, r *rollout.Record, f rollout.Forecast) Change {
	c := Change{Kind: InPlace, Open: f.Open || p.MayHaveDrifted()}
	if StartsFleet(f.Next) {
		c.Kind = newFleet
	}
	switch status := p.Prior.Get("status").Str(); {
	case f.Aborts, f.Overruns, f.TurnsBack:
		if c.Why = []string{unwantedWords(f)}; f.Resumes {
			c.Kind = Resume
		}
	case f.Resumes:
		c.Kind, c.Why = Resume, []string{"an earlier rollout is unfinished"}
	case rollout.StatusOf(status) == rollout.Impaired:
		c.Why = []string{"it is " + status}
	case f.First == rollout.Wait && r.Phase == rollout.Idle:
		c.Kind, c.Why = newFleet, []string{"an update made by hand is under way, and is undone once it has ended"}
	case r.Serving.IsDamaged():
		c.Why = []string{"an object that it runs on has been replaced by hand"}
	case r.Serving.RunsOtherImages:
		c.Why = []string{"AWS shows it to run another image than its model holds"}
	case r.IsRolledBack() && !StartsFleet(f.Next):
		c.Why = []string{"it has been rolled back to this release already"}
	case f.Next == rollout.Sweep:
		c.Why = []string{"fewer releases are kept"}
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

// unwantedWords says what becomes of an earlier rollout whose model is not wanted.
func unwantedWords(f rollout.Forecast) string {
	switch {
	case f.Aborts:
		return "the rollout under way is aborted"
	case f.TurnsBack:
		return "an aborted model has all the traffic, so new instances of the one before it come first"
	}
	return "the update under way cannot be stopped, so its model gets all the traffic before new instances replace it"
}

// Tryout is what decides how a new fleet gets its traffic, beside the rollout block.
type Tryout struct {
	Fleet guardrail.Fleet
	// Candidate words the test on one.
	Candidate string
	// WayBack says that it is an earlier release, and Fetches that only the apply can tell whether that has the same bytes.
	// MayGoBack says that only the apply can tell whether it is one.
	WayBack, Fetches, MayGoBack bool
}

// Words returns how the traffic moves, and whether that is certain.
func (pr Tryout) Words(ctx context.Context, p *tf.Plan) (how string, known bool) {
	block, tests, own := p.Planned.Get("rollout"), p.Planned.Get("smoke_test"), p.Planned.Get("deployment_config")
	fast := revertsFast(p.Planned)
	replays, known := replayWords(ctx, p)
	if replays != "" {
		pr.Candidate += " with " + replays
	}
	if replays != "" && len(pr.Fleet.Counts) > 1 {
		pr.Candidate += " for each variant"
	}
	known = known && block.IsWhollyKnown() && own.IsWhollyKnown() && !tests.IsUnknown() && (!fast || tests.IsWhollyKnown())
	usual, back := pr.usualWords(p), "back to an earlier release, all traffic at once"
	if policy := PolicyOf(p); policy.HasLimits() {
		back += fmt.Sprintf(", with its limits watched for %d s", policy.Bake())
	}
	switch {
	case fast && pr.WayBack && replays != "":
		return back + ", unless its bytes or the requests to replay may have changed; in that case " + usual, known
	case fast && pr.WayBack && pr.Fetches:
		return back + ", unless an image, artifact or secret of it may have changed; in that case " + usual, known
	case fast && pr.WayBack:
		return back, known
	case fast && pr.MayGoBack && !strings.HasPrefix(usual, atOnce):
		return usual + ", unless it turns out to be the previous release, which gets all traffic at once", known
	}
	return usual, known
}

const atOnce = "all traffic at once"

func (pr Tryout) usualWords(p *tf.Plan) (how string) {
	pr.Fleet.OwnPolicy = p.Planned.Get("deployment_config").IsSet()
	switch {
	case p.Fields.Has("retain_deployment_config") && p.Planned.Get("retain_deployment_config").Bool() && !pr.Fleet.OwnPolicy:
		how = "the traffic moves as it did the last time"
	case len(pr.Fleet.Counts) == 0 && !pr.Fleet.OwnPolicy:
		how = atOnce
	default:
		how = PolicyOf(p).Words(pr.Fleet)
	}
	switch {
	case testsFirst(p.Planned):
		return pr.Candidate + ", then " + how
	case p.Planned.Get("smoke_test").IsSet():
		return how + ", then the smoke tests"
	}
	return how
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
