package simulator

import (
	"fmt"
	"strings"
)

// maxAsyncBody is the most that an asynchronous request carries itself.
const maxAsyncBody = 128_000

var sageMakerRuntime = &service{
	name:    sageMakerName,
	invalid: "ValidationError", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{
		"InvokeEndpoint":                   on((*Region).invokeEndpoint, "EndpointName"),
		"InvokeEndpointWithResponseStream": on((*Region).invokeEndpoint, "EndpointName"),
		"InvokeEndpointAsync":              on((*Region).invokeAsync, "EndpointName"),
	},
}

func badInvocation(format string, args ...any) error {
	return badRequest("ValidationError", format, args...)
}

func (r *Region) findInvocable(name string, async bool) (*endpoint, error) {
	e, ok := r.endpoints.get(name)
	switch {
	case !ok || e.name != name || e.serving == nil || e.status == statusFailed || e.status == statusDeleting:
		return nil, badInvocation("Endpoint %s of account %s not found.", name, Account)
	case e.status == statusOutOfService:
		return nil, badInvocation("Endpoint %s is out of service.", e.name)
	case e.serving.config.has("AsyncInferenceConfig") != async:
		return nil, badInvocation("Endpoint %s does not support this inference type.", e.name)
	}
	return e, nil
}

func (r *Region) invokeEndpoint(q *request) (doc, error) {
	e, err := r.findInvocable(q.Name, false)
	if err != nil {
		return nil, err
	}
	to, err := r.findResponder(q, e)
	if err != nil {
		return nil, err
	}
	answer, err := r.ask(q, to)
	if err != nil {
		return nil, err
	}
	capture := r.captureOf(q, e, to)
	q.finish = func() (doc, error) {
		a := answer()
		capture(a)
		return doc{"Answer": a, "Variant": to.identity.str("variant")}, a.failure(to.log)
	}
	return nil, nil
}

// findResponder routes a request to a variant or an inference component.
func (r *Region) findResponder(q *request, e *endpoint) (responder, error) {
	if q.in.has("InferenceComponentName") {
		return r.componentResponder(q.in.str("InferenceComponentName"), e)
	}
	v, err := e.serving.route(q.in.str("TargetVariant"))
	if err != nil {
		return responder{}, err
	}
	if v.hostsComponents() {
		return responder{}, badInvocation("Endpoint %s hosts inference components, so the request must name one.", e.name)
	}
	return responder{workload: v.workload, log: v.log, identity: doc{"endpoint": e.name, "variant": v.name}}, nil
}

func (r *Region) componentResponder(name string, e *endpoint) (responder, error) {
	c, ok := r.components.get(name)
	if !ok || c.endpoint != e || (c.status != statusInService && c.status != statusUpdating) {
		return responder{}, badInvocation("Inference Component %s of account %s not found.", name, Account)
	}
	carrier := c.carrier()
	if v := e.serving.variant(c.variant); carrier.copies == 0 || v == nil || v.current.count == 0 {
		return responder{}, badInvocation("Inference Component has no capacity to process this request. ApplicationAutoScaling may be " +
			"in-progress (if configured) or try to increase the capacity by invoking UpdateInferenceComponentRuntimeConfig API.")
	}
	to := responder{workload: carrier.release.workload, log: carrier.release.log}
	to.identity = doc{"endpoint": e.name, "variant": c.variant, "component": c.name}
	if carrier != c {
		to.adapter = c.release.first().artifact
	}
	return to, nil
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

// invokeAsync has the answer in S3 by the time that it replies. With no instance, the request is never answered.
func (r *Region) invokeAsync(q *request) (doc, error) {
	e, err := r.findInvocable(q.Name, true)
	switch {
	case err != nil:
		return nil, err
	case q.in.has("InputLocation") == (len(q.Body) > 0):
		return nil, badInvocation("Specify either InputLocation or a body.")
	case len(q.Body) > maxAsyncBody:
		return nil, badInvocation("The body must have at most %d bytes.", maxAsyncBody)
	}
	id, output := newUUID(), e.serving.config.sub("AsyncInferenceConfig", "OutputConfig")
	reply := doc{"InferenceId": id}
	locate := func(member, folder, suffix string) {
		if folder != "" {
			reply[member] = strings.TrimSuffix(folder, "/") + "/" + id + suffix
		}
	}
	if output.has("KmsKeyId") {
		r.encrypted = append(r.encrypted, id)
	}
	locate("OutputLocation", output.str("S3OutputPath"), ".out")
	locate("FailureLocation", output.str("S3FailurePath"), "-error.out")
	if e.serving.variants[0].current.count == 0 {
		r.publish(sample{metric: "HasBacklogWithoutCapacity", dimensions: metricDimensions{"EndpointName": e.name}, values: []float64{1}}, 60)
		return reply, nil
	}
	to, err := r.findResponder(q, e)
	if err != nil {
		return nil, err
	}
	answer, err := r.ask(q, to)
	if err != nil {
		return nil, err
	}
	q.finish = func() (doc, error) {
		a := answer()
		if a.failure(to.log) != nil {
			r.putObject(reply.str("FailureLocation"), fmt.Appendf(nil, "The model answered with status %d: %s", a.status, a.body))
		} else {
			r.putObject(reply.str("OutputLocation"), a.body)
		}
		return reply, nil
	}
	return nil, nil
}
