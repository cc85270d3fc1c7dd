package simulator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var sageMakerRuntime = &service{
	name:    sageMakerName,
	invalid: "ValidationError", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{"InvokeEndpoint": on((*Region).invokeEndpoint, "EndpointName")},
}

func badInvocation(format string, args ...any) error {
	return badRequest("ValidationError", format, args...)
}

func (r *Region) invokeEndpoint(q *request) (doc, error) {
	e, ok := r.endpoints.get(q.Name)
	if !ok || e.name != q.Name || e.serving == nil || e.status == statusFailed || e.status == statusDeleting {
		return nil, badInvocation("Endpoint %s of account %s not found.", q.Name, Account)
	}
	switch {
	case e.status == statusOutOfService:
		return nil, badInvocation("Endpoint %s is out of service.", e.name)
	case e.serving.config.has("AsyncInferenceConfig"):
		return nil, badInvocation("Endpoint %s is asynchronous and does not support this inference type.", e.name)
	case q.in.has("InferenceComponentName"):
		return r.invokeComponent(q, e)
	}
	v, err := e.serving.route(q.in.str("TargetVariant"))
	if err != nil {
		return nil, err
	}
	if v.hostsComponents() {
		return nil, badInvocation("Endpoint %s hosts inference components, so the request must name one.", e.name)
	}
	return r.answer(q, v.workload, v.log, doc{"endpoint": e.name, "variant": v.name})
}

// route picks the variant that takes a request: the one asked for, or else one in proportion to the
// weights. It is a weighted round robin, so the same requests always get the same answers.
func (f *fleet) route(target string) (*variant, error) {
	if target != "" {
		v := f.variant(target)
		if v == nil || v.shadow {
			return nil, badInvocation("Variant %s not found for this request.", target)
		}
		return v, nil
	}
	chosen, total := f.variants[0], 0.0
	for _, v := range f.variants {
		if v.shadow || v.current.weight == 0 {
			continue
		}
		v.credit += v.current.weight
		if total == 0 || v.credit > chosen.credit {
			chosen = v
		}
		total += v.current.weight
	}
	chosen.credit -= total
	return chosen, nil
}

// A model that is slow to load turns so many calls away.
const (
	loadingCalls = 7
	loadingLine  = "INFO Still loading the model"
)

// answer plays the container: it replies with what it is and what it was sent.
func (r *Region) answer(q *request, w workload, log *logStream, reply doc) (doc, error) {
	if w.direct && len(w.containers) > 1 {
		hostname := q.in.str("TargetContainerHostname")
		i := slices.IndexFunc(w.containers, func(c doc) bool { return hostname != "" && c.str("ContainerHostname") == hostname })
		if i < 0 {
			return nil, badInvocation("The request must name one of the model's containers in TargetContainerHostname.")
		}
		w.containers = w.containers[i : i+1]
	}
	url, target := artifactOf(w.primary()), q.in.str("TargetModel")
	multiModel := slices.ContainsFunc(w.containers, func(c doc) bool { return c.str("Mode") == "MultiModel" })
	switch {
	case multiModel && target == "":
		return nil, badInvocation("Endpoint %s is a multi-model endpoint, so the request needs a TargetModel.", q.Name)
	case !multiModel && target != "":
		return nil, badInvocation("Endpoint %s is not a multi-model endpoint and does not support a TargetModel.", q.Name)
	case strings.Contains(target, wordMissing):
		return nil, badInvocation("Could not find model data at %s.", url+target)
	}
	if w.hasImage(wordLoading) && log.count(loadingLine) < loadingCalls {
		log.write(r.now(), loadingLine)
		return nil, &apiError{status: http.StatusTooManyRequests, code: "ModelNotReadyException", message: "The model is not ready yet."}
	}
	if w.hasImage(wordUnanswering) {
		const complaint = "RuntimeError: the model has no predict function"
		log.write(r.now(), `ERROR "POST /invocations HTTP/1.1" 500 `+complaint)
		return nil, &apiError{
			status: http.StatusFailedDependency, code: "ModelError",
			message: fmt.Sprintf("Received server error (500) from primary with message %q.", complaint),
			details: doc{"OriginalStatusCode": http.StatusInternalServerError, "OriginalMessage": complaint, "LogStreamArn": log.arn},
		}
	}
	log.write(r.now(), `INFO "POST /invocations HTTP/1.1" 200`)
	reply.setText("target_model", target)
	return reply.with(doc{"model": w.model, "image": w.primary().str("Image"), "model_data_url": url, "input": string(q.Body)}), nil
}
