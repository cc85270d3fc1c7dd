package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Generation is one thing that a fleet can serve. AWS remembers only names, so the rest is kept here.
type Generation struct {
	// Source names the configuration, or a component's models, that was asked for. Config names what is deployed: the same, or a copy.
	Source string `json:"source"`
	Config string `json:"config,omitempty"`
	// Asked is the content of Source, unless its name stands for that. Held is the content of Config.
	Asked catalog.Edition `json:"asked,omitzero"`
	Held  catalog.Edition `json:"held,omitzero"`
	// Triggers stands for values whose change forces a rollout.
	Triggers string `json:"triggers,omitempty"`
	// Revision is what users are shown. Unlike Asked, it stays as it was when AWS begins to report more.
	Revision string `json:"revision,omitempty"`
	// Declared is what Source asked of each variant, to tell an edit from scaling.
	Declared catalog.Capacities `json:"declared,omitempty"`
	// Objects are its configurations and models. One that is replaced under its name no longer leads to the rest.
	Objects []catalog.ID `json:"objects,omitempty"`
	// Spec stands for the rest of a component's specification. What serves is not judged by it, but by what AWS shows.
	Spec string `json:"spec,omitempty"`
	// Shown stands for a component's specification as AWS showed it when a rollout began. It tells generations with the same models apart.
	Shown string `json:"shown,omitempty"`
	// Essence stands for what it serves, whatever its objects are named: a reverted edit has the one that it had before.
	Essence string `json:"essence,omitempty"`
	// Imported is set while a deployment runs on the objects that it came with, in place of Source.
	Imported bool `json:"imported,omitempty"`
	// RunsOtherImages says that when it was first seen, AWS showed other images than its models hold.
	RunsOtherImages bool `json:"runs_other_images,omitempty"`

	// WrittenAs is the Source that the configuration of an imported deployment spells, where that leaves out what AWS has filled in.
	WrittenAs string `json:"written_as,omitempty"`
	// Attempt is when the rollout to it was begun. The history knows it by that.
	Attempt time.Time `json:"attempt,omitzero"`

	// Verified is set once its instances have passed their checks. Proof says what they run, where the fleet has any checks.
	Verified bool `json:"verified,omitempty"`
	Proof
	// Until then, OnTrial says that a rollout has put it in the place of another, and ByHand that somebody else has.
	OnTrial bool `json:"on_trial,omitempty"`
	ByHand  bool `json:"by_hand,omitempty"`
	// NewBase says that an adapter has not passed its tests since its base had a rollout.
	NewBase bool `json:"new_base,omitempty"`
	// NewSecrets says that its secrets may not be those of the generation before it.
	NewSecrets bool `json:"new_secrets,omitempty"`
	// Failing says that it was breaking a limit when the rollout away from it began, or that this was a fast revert.
	Failing bool `json:"failing,omitempty"`
	// Aborted says that its rollout is to be stopped. Should it get all the traffic even so, it is left at once.
	Aborted bool `json:"aborted,omitempty"`
}

// Is reports whether two generations were asked for in the same terms.
func (g Generation) Is(other Generation) bool {
	return g.Source != "" && g.Source == other.Source && g.Triggers == other.Triggers && g.Asked.Is(other.Asked)
}

// IsRelease is Is, and compares the rest of a component's specification too.
func (g Generation) IsRelease(other Generation) bool { return g.Is(other) && g.Spec == other.Spec }

// AskedAs returns one of a redeploy's generations in the terms of the resource, whose state knows what it was made from.
// Only what state knows counts as verified, since an action has tests of its own.
func (g Generation) AskedAs(known Generation) Generation {
	if g.Source == "" || g.Source != known.Source {
		return g
	}
	g.Asked, g.Triggers, g.Revision, g.Essence, g.Declared = known.Asked, known.Triggers, known.Revision, known.Essence, known.Declared
	if g.Config == known.Config {
		g.Attempt = known.Attempt
	}
	if g.Verified = g.Verified && known.Verified && g.Config == known.Config; g.Verified {
		g.Proof, g.NewSecrets = known.Proof, known.NewSecrets
	}
	return g
}

// IsKnown reports whether the record says what the generation's objects hold.
func (g Generation) IsKnown() bool { return g.Held.Hash != "" && g.Held != catalog.Unreadable }

// IsDamaged reports whether new instances, those of a scale-out too, may run something else than it was started from.
func (g Generation) IsDamaged() bool { return g.Held == catalog.Damaged }

// IDOf returns the ID of one of its objects. The creation time is 0 if the generation does not know it.
func (g Generation) IDOf(ref catalog.Ref) catalog.ID {
	if i := slices.IndexFunc(g.Objects, func(id catalog.ID) bool { return id.Folded() == ref.Folded() }); i >= 0 {
		return g.Objects[i]
	}
	return catalog.ID{Ref: ref}
}

// Shows reports whether a read is of the generation. A component is known by its models, and within a rollout by the rest too.
func (g Generation) Shows(live *catalog.Live) bool {
	return g.Source != "" && strings.EqualFold(g.Config, Names(live.Deployed())) && (g.Shown == "" || g.Shown == Shown(live))
}

// Shown is Generation.Shown, and "" for an endpoint.
func Shown(live *catalog.Live) string {
	if live.Component == nil {
		return ""
	}
	return live.Component.Specs().FlatFields().Hash()
}

// OnDemand starts the Triggers of a redeploy.
const OnDemand = "redeploy "

// noModels is the Source of a component that names its container itself.
const noModels = "-"

// Names returns objects as Generation.Source and Generation.Config name them.
func Names(refs []catalog.Ref) string { return cmp.Or(catalog.Names(refs), noModels) }

// Split returns each of the names.
func Split(names string) []string { return strings.Fields(strings.TrimPrefix(names, noModels)) }

// Objects is the reverse of Names.
func (s Subject) Objects(names string) (refs []catalog.Ref) {
	kind := map[apierr.Subject]apierr.Subject{apierr.Endpoint: apierr.EndpointConfig, apierr.Component: apierr.Model}[s.Kind]
	for _, name := range Split(names) {
		refs = append(refs, catalog.Ref{Kind: kind, Name: name})
	}
	return refs
}

// NotMadeYet is the Edition of objects that this run is going to make.
var NotMadeYet = catalog.Edition{Hash: "not made yet"}

// Asked returns the generation that objects of the user's stand for.
func (r *Region) Asked(ctx context.Context, refs []catalog.Ref, serving Generation, planning bool) (Generation, catalog.Content, error) {
	maxAge := catalog.Recent
	if planning {
		maxAge = catalog.ThisRun
	}
	var content catalog.Content
	errMissing := errors.New("a part is missing")
	// Another provider may have created it only just now.
	err := wait.Retry(ctx, wait.Visibility/15, func(err error) bool { return errors.Is(err, errMissing) }, func() (err error) {
		content, err = r.ContentIfAllowed(ctx, refs, maxAge)
		if !planning && !content.Denied && len(content.Missing) > 0 {
			return errMissing
		}
		return err
	})
	if err != nil && !errors.Is(err, errMissing) {
		return Generation{}, content, err
	}
	g := Generation{Source: Names(refs), Asked: content.Edition(), Declared: content.Config.Capacities(), Objects: content.IDs()}
	parts := content.Refs()
	if content.Denied && serving.Source == g.Source {
		parts = catalog.Union(parts, catalog.Refs(serving.Objects))
	}
	switch {
	case planning && r.IsExpected(parts):
		g.Asked = NotMadeYet
	case serving.Source == g.Source && (g.Asked == catalog.Unreadable || (planning && serving.Asked.Hash == "")):
		g.Asked = serving.Asked // nothing shows that it has changed
	}
	g.Revision = g.Asked.Hash
	return g, content, nil
}
