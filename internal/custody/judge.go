package custody

// Intent is what a caller wants done with a name.
type Intent int

// The intents.
const (
	// Put wants a model or configuration with some content under the name.
	Put Intent = iota
	// Claim is Put for a fleet or a scalable target, which is taken over as it runs, and never replaced.
	Claim
	// Release is the destroy of a resource instance.
	Release
	// Collect deletes what is left over.
	Collect
)

// Whose says how an object's owner relates to the caller. Having used an object proves nothing.
type Whose int

// The relations.
const (
	// Strangers is another workspace's, or was made by hand.
	Strangers Whose = iota
	// Workspaces is that of another resource instance of the same workspace: a deposed one, or one that was never saved.
	Workspaces
	// Callers is the caller's own.
	Callers
)

// Facts are all that a verdict depends on.
type Facts struct {
	Exists, SameContent bool
	Role                Role
	Whose               Whose
	// Needed is set if a fleet runs the object or may go back to it, and also if that cannot be read.
	Needed bool
}

// Verdict is what is done.
type Verdict string

// The verdicts.
const (
	Create            Verdict = "create"
	Adopt             Verdict = "adopt" // take it as it is, and write the caller's mark
	Replace           Verdict = "replace"
	BackUpThenReplace Verdict = "back up, then replace"
	Retire            Verdict = "retire" // take it out of state, and leave it for others to collect or claim
	Delete            Verdict = "delete"
	Leave             Verdict = "leave"
	Refuse            Verdict = "refuse"
)

// Judge decides what is done with an object. It is pure.
func Judge(intent Intent, f Facts) Verdict {
	discarded := Mark{Role: f.Role}.IsDiscarded()
	switch intent {
	case Put:
		return judgePut(f, discarded)
	case Claim:
		return judgeClaim(f)
	case Release:
		return judgeRelease(f)
	}
	if f.Exists && !f.Needed && (discarded || (f.Role == Child && f.Whose == Callers)) {
		return Delete
	}
	return Leave
}

func judgePut(f Facts, discarded bool) Verdict {
	switch {
	case !f.Exists:
		return Create
	case f.Whose == Strangers && (!discarded || f.Needed):
		return Refuse
	case f.Whose != Strangers && f.SameContent:
		return Adopt
	case f.Needed && f.Role != Scratch: // no fleet goes back to a stand-in, and a copy's name stands for its content
		return BackUpThenReplace
	}
	return Replace
}

func judgeClaim(f Facts) Verdict {
	switch {
	case !f.Exists:
		return Create
	case f.Whose == Callers, f.Whose == Workspaces && (f.Role == Unclaimed || f.SameContent):
		return Adopt
	}
	return Refuse
}

func judgeRelease(f Facts) Verdict {
	switch {
	case !f.Exists, f.Whose != Callers:
		return Leave
	case f.Needed:
		return Retire
	}
	return Delete
}
