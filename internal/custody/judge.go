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
	// Stranger owns what another workspace has made, or what was made by hand.
	Stranger Whose = iota
	// Sibling is another resource instance of the caller's workspace, such as a deposed one, or one that was never saved.
	Sibling
	// Caller is the resource instance that asks.
	Caller
)

// Facts are all that a verdict depends on.
type Facts struct {
	Exists, SameContent bool
	Role                Role
	Whose               Whose
	// Needed is set if a fleet runs the object or may go back to it, and also if that cannot be read.
	Needed bool
	// Runs says that it is needed for what it holds, and not only for a name that it has taken since.
	Runs bool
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
	if f.Exists && !f.Needed && (discarded || (f.Role == Child && f.Whose == Caller)) {
		return Delete
	}
	return Leave
}

func judgePut(f Facts, discarded bool) Verdict {
	switch {
	case !f.Exists:
		return Create
	case f.Whose == Stranger && (!discarded || f.Needed):
		return Refuse
	case f.Whose != Stranger && f.SameContent:
		return Adopt
	case f.Whose == Sibling && f.Role == Managed && f.Runs: // nothing says that its instance is deposed, so it may be a second resource's
		return Refuse
	case f.Needed && f.Role != Scratch: // no fleet goes back to a stand-in, and a copy's name stands for its content
		return BackUpThenReplace
	}
	return Replace
}

func judgeClaim(f Facts) Verdict {
	switch {
	case !f.Exists:
		return Create
	case f.Whose == Caller, f.Whose == Sibling && (f.Role == Unclaimed || f.SameContent):
		return Adopt
	}
	return Refuse
}

func judgeRelease(f Facts) Verdict {
	switch {
	case !f.Exists, f.Whose != Caller:
		return Leave
	case f.Needed:
		return Retire
	}
	return Delete
}
