package simulator

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"regexp"
	"time"
)

// maxBody is InvokeEndpoint's limit, the largest of any simulated call.
const maxBody = 6_291_456

// request is a decoded call on its way to an operation.
type request struct {
	Call
	service  *service
	protocol protocol
	in       doc
	stale    bool
	// finish, if an operation sets it, gives the reply. It runs with no lock held.
	finish func() (doc, error)
}

// protocol writes replies in one of the wire formats.
type protocol interface {
	reply(h http.Header, q *request, out doc) []byte
	failure(h http.Header, err *apiError) []byte
}

var credentialScope = regexp.MustCompile(`Credential=([^/]*)/\d{8}/([^/]+)/`)

// ServeHTTP answers a call to any of the simulated services.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("X-Amzn-Requestid", newUUID())
	q := &request{
		Call:     Call{Region: "us-east-1", UserAgent: req.UserAgent(), Time: time.Now()},
		protocol: jsonProtocol{"1.1"},
	}
	if scope := credentialScope.FindStringSubmatch(req.Header.Get("Authorization")); scope != nil {
		q.AccessKey, q.Region = scope[1], scope[2]
	}
	var err error
	q.Body, err = io.ReadAll(http.MaxBytesReader(w, req.Body, maxBody))
	if err != nil {
		err = badRequest("ValidationError", "The request body could not be read: %v.", err)
	} else {
		err = q.decode(req)
	}
	if err != nil {
		status, body := q.encode(w.Header(), nil, err)
		send(w, status, body)
		return
	}

	answered := s.record(q.Call)
	time.Sleep(s.options.Latency)
	fault := s.intercept(q.Call)
	var out doc
	if fault.takesEffect() {
		q.stale = fault.Stale
		out, err = s.execute(q)
	}
	if q.finish != nil {
		out, err = q.finish()
	}
	if fault.Reports != nil {
		out = reporting(out, fault.Reports)
	}
	if fault.Denied {
		err = s.denyOnce(q)
	} else if fault.isError() {
		err = fault.apiError()
	}
	status, body := q.encode(w.Header(), out, err)
	if !fault.Drop {
		answered(status)
	}
	if fault.Then != nil {
		fault.Then()
	}
	if fault.Drop {
		panic(http.ErrAbortHandler) // net/http's way to close a connection without a reply.
	}
	send(w, status, body)
}

func (s *Simulator) execute(q *request) (doc, error) {
	op, ok := q.service.operations[q.Operation]
	if !ok {
		return nil, badRequest("UnknownOperationException", "The simulator does not implement %s.", q.action())
	}
	violation := cmp.Or(q.service.check(q.in, op.required), checkReservedTags(q.in), checkSentSettings(q.in))

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(q); err != nil {
		return nil, err
	}
	if violation != nil {
		return nil, violation
	}
	s.schedule.advance()
	r := s.region(q.Region)
	r.history.caller = q.AccessKey
	defer func() { r.history.caller = "" }()
	return op.run(r, q)
}

func (q *request) encode(h http.Header, out doc, err error) (status int, body []byte) {
	if err == nil && q.Operation == "InvokeEndpointAsync" {
		return http.StatusAccepted, q.protocol.reply(h, q, out)
	}
	if err == nil {
		return http.StatusOK, q.protocol.reply(h, q, out)
	}
	failure := ServerError().apiError()
	errors.As(err, &failure)
	return failure.status, q.protocol.failure(h, failure)
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has gone needs no answer.
}
