package simulator

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Call is one request.
type Call struct {
	// Service is the IAM prefix, such as "sagemaker" (for InvokeEndpoint too) or "application-autoscaling".
	Service   string
	Operation string
	Region    string
	// Name is the name, ARN or resource ID of the call's main object, if it has one.
	Name      string
	AccessKey string
	UserAgent string
	// Actions are the IAM actions that the caller needs for it.
	Actions []string
	// Body is the request's body as it was sent.
	Body []byte
	// Status is the reply's HTTP status; 0 while the call runs, and if it was dropped.
	Status int
	Time   time.Time
}

// IsWrite reports whether the operation is one that changes an object.
func (c Call) IsWrite() bool {
	reads := []string{"Describe", "List", "Get", "Head", "Invoke", "Assume"}
	return !slices.ContainsFunc(reads, func(verb string) bool { return strings.HasPrefix(c.Operation, verb) })
}

// JSON returns the body of a call that was sent as JSON or, as CloudWatch's are, as CBOR. The simulator accepts the result for either.
func (c Call) JSON() ([]byte, error) {
	if json.Valid(c.Body) {
		return c.Body, nil
	}
	in, err := decodeCBOR(c.Body)
	return encodeJSON(in), err
}

func (c Call) action() string { return c.Service + ":" + c.Operation }

// Calls returns the calls since the last ResetCalls in order of arrival, refused ones included.
// A call is on record before interceptors see it.
func (s *Simulator) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := make([]Call, len(s.calls))
	for i, c := range s.calls {
		out[i] = *c
	}
	return out
}

// Count returns how many calls of an operation have arrived since the last ResetCalls.
func (s *Simulator) Count(operation string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[operation]
}

// Throttled returns how many calls the rate limits have turned away.
func (s *Simulator) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.throttled
}

// ResetCalls forgets the calls so far.
func (s *Simulator) ResetCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = nil
	clear(s.counts)
}

// record notes a call and returns the function that completes the note.
func (s *Simulator) record(c Call) (answered func(status int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[c.Operation]++
	if !s.options.DiscardCalls {
		s.calls = append(s.calls, &c)
	}
	return func(status int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.Status = status
	}
}
