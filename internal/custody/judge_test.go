package custody

import (
	"slices"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

func everyFact(visit func(Intent, Facts)) {
	for intent := Put; intent <= Collect; intent++ {
		for _, role := range []Role{"", Managed, Unclaimed, Retired, Child, Scratch} {
			for whose := Stranger; whose <= Caller; whose++ {
				for bits := range 12 {
					needed, runs := bits >= 4, bits >= 8
					visit(intent, Facts{Exists: bits&1 != 0, SameContent: bits&2 != 0, Needed: needed, Runs: runs, Role: role, Whose: whose})
				}
			}
		}
	}
}

func among[T comparable](one T, all ...T) bool { return slices.Contains(all, one) }

// rules hold for every intent, all facts, and the verdict on them.
var rules = map[string]func(i Intent, f Facts, v Verdict) bool{
	"what does not exist is created by those who want it, and left by the rest": func(i Intent, f Facts, v Verdict) bool {
		return f.Exists == (v != Create) || (!f.Exists && v == Leave && among(i, Release, Collect))
	},
	"a stranger's object is touched only if it is discarded and not needed": func(_ Intent, f Facts, v Verdict) bool {
		return f.Whose != Stranger || among(v, Create, Leave, Refuse) || (among(f.Role, Retired, Scratch) && !f.Needed && v != Adopt)
	},
	"nothing that is needed is deleted": func(_ Intent, f Facts, v Verdict) bool { return !f.Needed || v != Delete },
	"what is needed is replaced only after a backup, unless no fleet goes back to it": func(_ Intent, f Facts, v Verdict) bool {
		return !f.Needed || v != Replace || f.Role == Scratch
	},
	"only what is needed is backed up": func(_ Intent, f Facts, v Verdict) bool { return f.Needed || v != BackUpThenReplace },
	"a destroy always lets go of the caller's own, and of nothing else": func(i Intent, f Facts, v Verdict) bool {
		return i != Release || (f.Exists && f.Whose == Caller) == among(v, Delete, Retire)
	},
	"a workspace is refused its own name only to keep what another of its resources has running": func(i Intent, f Facts, v Verdict) bool {
		isAnothers := f.Exists && f.Whose == Sibling && f.Role == Managed && f.Runs && !f.SameContent
		return i != Put || f.Whose == Stranger || isAnothers == (v == Refuse)
	},
	"a model or configuration is adopted exactly if it is owned and has the wanted content": func(i Intent, f Facts, v Verdict) bool {
		return i != Put || (f.Exists && f.Whose != Stranger && f.SameContent) == (v == Adopt)
	},
	"what runs is taken from another instance only if it is unclaimed or the same": func(i Intent, f Facts, v Verdict) bool {
		mayTake := f.Whose == Caller || (f.Whose == Sibling && (f.Role == Unclaimed || f.SameContent))
		return i != Claim || !f.Exists || v == map[bool]Verdict{true: Adopt, false: Refuse}[mayTake]
	},
	"a sweep deletes exactly what is discarded or the caller's child, and not needed": func(i Intent, f Facts, v Verdict) bool {
		goes := f.Exists && !f.Needed && (among(f.Role, Retired, Scratch) || (f.Role == Child && f.Whose == Caller))
		return i != Collect || v == map[bool]Verdict{true: Delete, false: Leave}[goes]
	},
}

func TestJudgeKeepsTheRulesForAllFacts(t *testing.T) {
	given := map[Verdict]bool{}
	everyFact(func(intent Intent, facts Facts) {
		verdict := Judge(intent, facts)
		given[verdict] = true
		for rule, holds := range rules {
			if !holds(intent, facts, verdict) {
				t.Errorf("broken by %q for intent %d and %+v: %s", verdict, intent, facts, rule)
			}
		}
	})
	if len(given) != 8 {
		t.Errorf("the verdicts that are ever given: %v", given)
	}
}

func TestTheLongestMarkFitsInATagAndIsReadBack(t *testing.T) {
	const name = "a23456789012345678901234567890123456789012345678901234567890123"
	for _, mark := range []Mark{
		{Role: Scratch, Workspace: object.Hash(1), Content: name, CopyOf: name, Since: 1798524000000, Verified: true},
		{Role: Retired, Workspace: object.Hash(1), Holder: name, Content: object.Hash(2), Since: 1798524000000},
		{Role: Managed, Holder: NewHolder()},
	} {
		if text := mark.String(); len(text) > object.LongestTagValue || parseMark(text) != mark {
			t.Errorf("%+v is written as %q, and read as %+v", mark, text, parseMark(text))
		}
	}
}
