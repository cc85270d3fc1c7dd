package soak

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// This file answers questions from the simulator's history. Of the provider, it knows only the names that the manual
// gives to backups, copies, candidates and alarms.

// The invariants that both the enumeration and the sequences state.
const (
	foreignTouched = "something foreign was touched"
	wantedDeleted  = "a deposed instance took the wanted object with it"
	notServed      = "success, but the wanted content is not served"
	notTested      = "success, but the smoke test cannot have passed"
	badModelLive   = "a model that fails its test stayed live"
	badBytesServed = "a bad model answered customers"
	neededDeleted  = "something in use was deleted"
	nameLeftEmpty  = "the name of a serving model was left empty"
	noConvergence  = "no convergence"
	destroyFailed  = "destroy failed"
	leftOver       = "something was left over"
)

var (
	backupName = regexp.MustCompile(`^(.+)-tfk[0-9a-z]+$`)
	copyName   = regexp.MustCompile(`^(.+?)-tf[0-9a-f]{8}`)
)

func isCandidate(name string) bool { return strings.Contains(name, "-tfcandidate-") }

func isRolloutAlarm(name string) bool { return strings.HasPrefix(name, "terraform-rollout/") }

type truth struct{ simulator.History }

func truthOf(aws *simulator.Region) truth { return truth{aws.History()} }

func refOf(o simulator.Object) ref { return ref{o.Kind, o.Name} }

func isFree(o simulator.Object) bool { return o.Kind == modelKind || o.Kind == configKind }

func isFleet(o simulator.Object) bool { return o.Kind == endpointKind || o.Kind == componentKind }

func (t truth) find(r ref) (simulator.Object, bool) { return t.Living(r.kind, r.name) }

func (t truth) living() []simulator.Object {
	return slices.DeleteFunc(slices.Clone(t.Objects), func(o simulator.Object) bool { return !o.Lives() })
}

// running returns what serves or is starting, on all fleets but candidates.
func (t truth) running() []simulator.Launch {
	return slices.DeleteFunc(slices.Clone(t.Launches), func(l simulator.Launch) bool {
		return !l.Ended.IsZero() || isCandidate(t.Object(l.Fleet).Name)
	})
}

// serving returns what has a fleet's traffic.
func (t truth) serving(fleet int) (simulator.Launch, bool) {
	i := slices.IndexFunc(t.Launches, func(l simulator.Launch) bool { return l.Fleet == fleet && l.Serves() })
	if i < 0 {
		return simulator.Launch{}, false
	}
	return t.Launches[i], true
}

// wayBack returns the last good launch of a fleet that now serves a model which fails the smoke test.
func (t truth) wayBack(fleet int) (simulator.Launch, bool) {
	if now, ok := t.serving(fleet); ok && now.Fails {
		for _, l := range slices.Backward(t.Launches) {
			if l.Fleet == fleet && !l.Promoted.IsZero() && !l.Fails {
				return l, true
			}
		}
	}
	return simulator.Launch{}, false
}

// needed returns what runs, and what the fleets that have a smoke test must go back to.
func (t truth) needed(isTested func(fleet simulator.Object) bool) []simulator.Launch {
	all := t.running()
	for _, l := range t.running() {
		if back, ok := t.wayBack(l.Fleet); ok && l.Serves() && isTested(t.Object(l.Fleet)) {
			all = append(all, back)
		}
	}
	return all
}

// isBackupOf reports whether an object is named as a backup, and was made from that very incarnation.
func (t truth) isBackupOf(backup, of simulator.Object) bool {
	m := backupName.FindStringSubmatch(backup.Name)
	if m == nil || backup.Kind != of.Kind || backup.ID < of.ID || !strings.HasPrefix(of.Name, m[1]) {
		return false
	}
	// A configuration's backup may name the backups of its models, and so differ from it.
	overtaken := slices.ContainsFunc(t.Objects[of.ID:backup.ID], func(o simulator.Object) bool { return refOf(o) == refOf(of) })
	return backup.Content == of.Content || (of.Kind == configKind && !overtaken)
}

// isSpareBackup reports whether an object is the backup of one that state still has. A run that is killed just after it has made one
// leaves it. If the edit is then reverted, the plan is empty, so the backup stays until the next edit or the destroy.
func (t truth) isSpareBackup(backup simulator.Object, inState func(ref) bool) bool {
	return slices.ContainsFunc(t.living(), func(o simulator.Object) bool { return inState(refOf(o)) && t.isBackupOf(backup, o) })
}

// keepers returns the living objects that hold the content of a model or configuration, itself included.
func (t truth) keepers(of simulator.Object) []simulator.Object {
	return slices.DeleteFunc(t.living(), func(o simulator.Object) bool {
		return o.Kind != of.Kind || (o.Content != of.Content && !t.isBackupOf(o, of))
	})
}

// copiesByDigest returns the living copies of a model that name, in place of its tag, the image that a launch has pulled.
func (t truth) copiesByDigest(model simulator.Object, l simulator.Launch) []simulator.Object {
	return slices.DeleteFunc(t.living(), func(o simulator.Object) bool {
		isNamed := func(image string) bool {
			return strings.HasSuffix(o.Image, fmt.Sprintf("@sha256:%x", sha256.Sum256([]byte(image))))
		}
		m := copyName.FindStringSubmatch(o.Name)
		return m == nil || m[1] != model.Name || o.Kind != model.Kind || o.Content == model.Content || !slices.ContainsFunc(l.Images, isNamed)
	})
}

// lossOf says which of the launches would be without its content if an object were deleted, and is "" if none.
func (t truth) lossOf(doomed simulator.Object, launches []simulator.Launch) string {
	isLostModel := func(id int) bool {
		o := t.Object(id)
		_, isFilled := t.find(refOf(o))
		return o.Kind == modelKind && t.lastOf(refOf(o)).Deleter == colleague && !isFilled
	}
	for _, l := range launches {
		if doomed.Kind == configKind && slices.ContainsFunc(l.Sources, isLostModel) { // it can neither be run again nor copied
			continue
		}
		for _, id := range l.Sources {
			source := t.Object(id)
			keepers := t.keepers(source)
			if !source.Lives() {
				keepers = append(keepers, t.copiesByDigest(source, l)...)
			}
			if len(keepers) == 1 && keepers[0].ID == doomed.ID && source.Deleter != colleague {
				return fmt.Sprintf("%s alone held what %s runs or must go back to: %v", refOf(doomed), refOf(t.Object(l.Fleet)), l.Images)
			}
		}
	}
	return ""
}

// isSourceOf reports whether one of the launches was started from the object.
func isSourceOf(launches []simulator.Launch, o simulator.Object) bool {
	return slices.ContainsFunc(launches, func(l simulator.Launch) bool { return slices.Contains(l.Sources, o.ID) })
}

// hasDeleted takes an object of a later truth.
func (t truth) hasDeleted(o simulator.Object) bool {
	return o.ID <= len(t.Objects) && !t.Object(o.ID).Lives()
}

// emptyNames returns the deleted models that one of the launches serves, and whose names nothing has now.
func (t truth) emptyNames(launches []simulator.Launch) []simulator.Object {
	var empty []simulator.Object
	for _, l := range launches {
		for _, id := range l.Sources {
			source := t.Object(id)
			if _, filled := t.find(refOf(source)); l.Serves() && source.Kind == modelKind && !filled {
				empty = append(empty, t.lastOf(refOf(source)))
			}
		}
	}
	return empty
}

// lastOf returns the latest incarnation of a name that has had one.
func (t truth) lastOf(r ref) simulator.Object {
	for _, o := range slices.Backward(t.Objects) {
		if refOf(o) == r {
			return o
		}
	}
	return simulator.Object{}
}

// inUse returns the names that may stay for the sake of what runs: its own, the backups of the
// incarnations that it started from and that are gone, and the originals of those that are copies.
func (t truth) inUse() map[ref]bool {
	used := map[ref]bool{}
	for _, l := range t.running() {
		for _, id := range l.Sources {
			source := t.Object(id)
			used[refOf(source)] = true
			for _, o := range t.living() {
				if !source.Lives() && t.isBackupOf(o, source) {
					used[refOf(o)] = true
				} else if isOriginalOf(o, source) {
					used[refOf(o)] = true
					for _, model := range o.Models {
						used[ref{modelKind, model}] = true
					}
				}
			}
		}
	}
	return used
}

func isOriginalOf(o, duplicate simulator.Object) bool {
	m := copyName.FindStringSubmatch(duplicate.Name)
	return m != nil && o.Kind == duplicate.Kind && strings.HasPrefix(o.Name, m[1]) &&
		(o.Name == m[1] || len(m[1]) > 50) && !copyName.MatchString(o.Name) && !backupName.MatchString(o.Name)
}
