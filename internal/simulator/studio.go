package simulator

import "strings"

const (
	statusPending = "Pending"
	statusDeleted = "Deleted"
	// wordFailing in a Studio execution role makes the create or update that sends it fail.
	wordFailing = "failing"
)

// studioObject is a domain, a user profile, a space or an app.
type studioObject struct {
	header
	body doc
}

func (o *studioObject) describe(Quirks) doc {
	out := o.body.with(doc{"Status": o.status, "CreationTime": o.created, "LastModifiedTime": o.modified})
	out.setText("FailureReason", o.reason)
	return out
}

// checkSettled refuses a change while another is under way.
func (o *studioObject) checkSettled(verb, noun string) error {
	if o.status == statusPending || o.status == statusUpdating || o.status == statusDeleting {
		return inUse("Unable to %s %s [%s] because it is %s.", verb, noun, o.arn, o.status)
	}
	return nil
}

// checkUpdatable also refuses to update what never came to work.
func (o *studioObject) checkUpdatable(noun string) error {
	if o.status == statusFailed {
		return invalid("Unable to update %s [%s] because it is Failed.", noun, o.arn)
	}
	return o.checkSettled("update", noun)
}

func inUse(format string, args ...any) error { return badRequest("ResourceInUse", format, args...) }

func roleFailure(settings doc) string {
	if role := settings.str("ExecutionRole"); strings.Contains(role, wordFailing) {
		return "SageMaker is unable to use the execution role " + role + "."
	}
	return ""
}

// beginCreate stores a Pending object that ends InService, or Failed if a failure is given.
func beginCreate(t *table[*studioObject], name string, body, in doc, failure string) {
	o := &studioObject{header: header{status: statusPending}, body: body}
	t.add(name, o, tagsOf(in))
	t.after(t.region.durations.Create, o, func() {
		o.status, o.reason = statusInService, failure
		if failure != "" {
			o.status = statusFailed
		}
	})
}

// beginUpdate gives an object a new body, which shows once the update has succeeded.
func beginUpdate(t *table[*studioObject], o *studioObject, body doc, failure string) {
	t.change(o)
	o.status, o.reason = statusUpdating, ""
	t.after(t.region.durations.Update, o, func() {
		if failure != "" {
			o.status, o.reason = "Update_Failed", failure
		} else {
			o.status, o.body = statusInService, body
		}
	})
}

func beginDelete(t *table[*studioObject], o *studioObject, end func()) {
	t.change(o)
	o.status = statusDeleting
	t.after(t.region.durations.Delete, o, end)
}

// matching returns the objects that have all the text members of want.
func matching(t *table[*studioObject], want doc) []*studioObject {
	var found []*studioObject
	for _, o := range t.objects {
		if o.is(want) {
			found = append(found, o)
		}
	}
	return found
}

func (o *studioObject) is(want doc) bool {
	for member := range want {
		if !equalsIfSet(o.body.str(member), want.str(member)) {
			return false
		}
	}
	return true
}
