package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The variables of a container's environment that shape its answers.
const (
	variableReply     = "SIMULATOR_REPLY"
	variableLatency   = "SIMULATOR_LATENCY_MS"
	variableColdStart = "SIMULATOR_COLD_START_MS"
)

const (
	// A model that is slow to load turns so many calls away.
	loadingCalls = 7
	loadingLine  = "INFO Still loading the model"
	answeredLine = `INFO "POST /invocations HTTP/1.1" 200`
	// A picky model fails the requests that have this in them, and quotes them.
	rareInput = "13"
)

// responder is the containers that a request has been routed to.
type responder struct {
	workload
	log *logStream
	// identity says where they run. adapter is the artifact that is loaded into them, if one is.
	identity doc
	adapter  string
}

// answer is what a container has replied.
type answer struct {
	status      int
	contentType string
	body        []byte
	// truncated breaks a streamed reply off after its first part.
	truncated bool
}

// failure returns the error by which SageMaker passes on a container's refusal, or nil.
func (a answer) failure(log *logStream) error {
	if a.status < http.StatusMultipleChoices {
		return nil
	}
	return &apiError{
		status: http.StatusFailedDependency, code: "ModelError",
		message: fmt.Sprintf("Received server error (%d) from primary with message %q.", a.status, a.body),
		details: doc{"OriginalStatusCode": a.status, "OriginalMessage": string(a.body), "LogStreamArn": log.arn},
	}
}

// ask hands a request to a container. The function that it returns waits for the answer, and needs no lock.
func (r *Region) ask(q *request, to responder) (func() answer, error) {
	w, err := to.chosenBy(q)
	if err != nil {
		return nil, err
	}
	if server := r.serverOf(w); server != "" {
		return func() answer { return forward(server, q) }, nil
	}
	if w.is(wordLoading) && to.log.count(loadingLine) < loadingCalls {
		to.log.write(r.now(), loadingLine)
		return nil, &apiError{status: http.StatusTooManyRequests, code: "ModelNotReadyException", message: "The model is not ready yet."}
	}
	delay := w.milliseconds(variableLatency)
	if to.log.count(answeredLine) == 0 {
		delay += w.milliseconds(variableColdStart)
	}
	a := r.play(q, w, to)
	return func() answer {
		time.Sleep(delay)
		return a
	}, nil
}

// chosenBy returns the containers that a request is for.
func (w workload) chosenBy(q *request) (workload, error) {
	if w.direct && len(w.containers) > 1 {
		hostname := q.in.str("TargetContainerHostname")
		i := slices.IndexFunc(w.containers, func(c doc) bool { return hostname != "" && c.str("ContainerHostname") == hostname })
		if i < 0 {
			return w, badInvocation("The request must name one of the model's containers in TargetContainerHostname.")
		}
		w.containers, w.pulls = w.containers[i:i+1], w.pulls[i:i+1]
	}
	target := q.in.str("TargetModel")
	multiModel := slices.ContainsFunc(w.containers, func(c doc) bool { return c.str("Mode") == "MultiModel" })
	switch {
	case multiModel && target == "":
		return w, badInvocation("Endpoint %s is a multi-model endpoint, so the request needs a TargetModel.", q.Name)
	case !multiModel && target != "":
		return w, badInvocation("Endpoint %s is not a multi-model endpoint and does not support a TargetModel.", q.Name)
	case strings.Contains(target, wordMissing):
		return w, badInvocation("Could not find model data at %s.", artifactOf(w.primary())+target)
	}
	return w, nil
}

// play is a simulated container. Unless it is told what to reply, it says what it is and what it was sent.
func (r *Region) play(q *request, w workload, to responder) answer {
	misfit := to.adapter != "" && w.is(wordUnadaptable)
	if w.failsEveryRequest() || misfit || strings.Contains(to.adapter, wordUnanswering) {
		const complaint = "RuntimeError: the model has no predict function"
		to.log.write(r.now(), `ERROR "POST /invocations HTTP/1.1" 500 `+complaint)
		return answer{status: http.StatusInternalServerError, body: []byte(complaint)}
	}
	if w.is(wordPicky) && strings.Contains(string(q.Body), rareInput) {
		complaint := "ValueError: cannot parse " + string(q.Body)
		to.log.write(r.now(), `ERROR "POST /invocations HTTP/1.1" 500 `+complaint)
		return answer{status: http.StatusInternalServerError, body: []byte(complaint)}
	}
	to.log.write(r.now(), answeredLine)
	reply := to.identity.with(doc{
		"model": w.model, "image": w.first().image, "model_data_url": cmp.Or(to.adapter, w.first().artifact),
		"input": string(q.Body),
	})
	reply.setText("target_model", q.in.str("TargetModel"))
	reply.setText("custom_attributes", q.in.str("CustomAttributes"))
	body := cmp.Or(w.variable(variableReply), string(encodeJSON(reply)))
	if w.is(wordFaltering) && q.Operation == "InvokeEndpointWithResponseStream" {
		body += "\n" + `{"token": {"id": -1, "text": ""}, "generated_text": "", "details": {"finish_reason": "error"}}` + "\n"
	}
	return answer{status: http.StatusOK, contentType: "application/json", body: []byte(body), truncated: w.is(wordTruncating)}
}

func (w workload) variable(name string) string { return w.primary().sub("Environment").str(name) }

func (w workload) milliseconds(variable string) time.Duration {
	n, _ := strconv.Atoi(w.variable(variable)) // Anything else is no delay.
	return time.Duration(n) * time.Millisecond
}
