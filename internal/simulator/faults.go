package simulator

import (
	"cmp"
	"net/http"
	"slices"
)

// Fault says what goes wrong with one call. With neither Status, Code, Denied nor Drop, the call is
// carried out and answered as usual.
type Fault struct {
	// Status, Code and Message make the error. Status defaults to 400, Code to InternalFailure.
	Status        int
	Code, Message string
	// Denied refuses the call as its service does when the caller lacks the permission.
	Denied bool
	// AfterEffect carries out the call before the error is sent or the connection dropped.
	AfterEffect bool
	// Drop closes the connection without a reply.
	Drop bool
	// Stale makes a SageMaker Describe answer with the object as it was before its latest change,
	// and with "not found" if that was its creation. The end of a transition counts as a change of
	// its own once a Describe has seen it.
	Stale bool
	// Reports adds members to the reply, at any depth, as AWS does when a Describe begins to report a default.
	Reports map[string]any
	// Then runs after the effect and before the reply, with no lock held.
	Then func()
}

// Throttle returns the fault of a call over the rate limit.
func Throttle() *Fault {
	return &Fault{Status: http.StatusBadRequest, Code: "ThrottlingException", Message: "Rate exceeded"}
}

// ServerError returns an internal failure.
func ServerError() *Fault {
	return &Fault{Status: http.StatusInternalServerError, Code: "InternalFailure", Message: "An internal error occurred."}
}

// AccessDenied returns the fault of a call that IAM does not allow.
func AccessDenied() *Fault { return &Fault{Denied: true} }

// Refuse returns a ValidationException with the given message.
func Refuse(message string) *Fault {
	return &Fault{Status: http.StatusBadRequest, Code: "ValidationException", Message: message}
}

func (f Fault) isError() bool { return f.Status != 0 || f.Code != "" || f.Denied }

func (f Fault) takesEffect() bool { return f.AfterEffect || (!f.isError() && !f.Drop) }

func (f Fault) apiError() *apiError {
	return &apiError{status: cmp.Or(f.Status, http.StatusBadRequest), code: cmp.Or(f.Code, "InternalFailure"), message: f.Message}
}

// reporting returns a reply with more members, and leaves the original as it is.
func reporting(reply doc, more map[string]any) doc {
	out := reply.with(nil)
	for name, value := range more {
		if inner, ok := value.(map[string]any); ok {
			value = reporting(reply.sub(name), inner)
		}
		out[name] = value
	}
	return out
}

type interceptor struct{ decide func(Call) *Fault }

// Intercept has f called before each call, until remove is called. It runs with no lock held, so it
// may block and may use the simulator; concurrent calls run it concurrently. A nil result lets the
// call go on. Of several interceptors, the oldest that returns a fault decides.
func (s *Simulator) Intercept(f func(Call) *Fault) (remove func()) {
	return enlist(s, &s.interceptors, &interceptor{f})
}

// enlist adds an entry to one of the simulator's lists and returns the function that removes it.
func enlist[T any](s *Simulator, list *[]*T, entry *T) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, entry)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other *T) bool { return other == entry })
	}
}

func (s *Simulator) intercept(c Call) Fault {
	s.mu.Lock()
	interceptors := slices.Clone(s.interceptors)
	s.mu.Unlock()
	for _, i := range interceptors {
		if fault := i.decide(c); fault != nil {
			return *fault
		}
	}
	return Fault{}
}
