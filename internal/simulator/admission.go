package simulator

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// denial refuses the actions that match its patterns or, if it is inverse, all others.
type denial struct {
	patterns []string
	inverse  bool
	// on, if set, limits it to the calls about the resources that it accepts.
	on func(resource string) bool
}

// Deny refuses IAM actions such as "sagemaker:ListEndpoints" or "logs:*" until allow is called.
func (s *Simulator) Deny(actions ...string) (allow func()) {
	return enlist(s, &s.denials, &denial{patterns: actions})
}

// AllowOnly refuses all other IAM actions until lift is called.
func (s *Simulator) AllowOnly(actions ...string) (lift func()) {
	return enlist(s, &s.denials, &denial{patterns: actions, inverse: true})
}

// DenyOn is Deny for the calls about one model, configuration, endpoint or inference component. The resource
// is the end of its ARN, such as "endpoint/live", and may have wildcards.
func (s *Simulator) DenyOn(resource string, actions ...string) (allow func()) {
	return enlist(s, &s.denials, &denial{patterns: actions, on: func(r string) bool { return matchesAny(r, resource) }})
}

// AllowOnlyOn is a policy whose SageMaker statements name resources, written as for DenyOn. It refuses every call about
// another model, configuration, endpoint or inference component, whether that exists or not, until lift is called.
func (s *Simulator) AllowOnlyOn(resources ...string) (lift func()) {
	return enlist(s, &s.denials, &denial{patterns: []string{"sagemaker:*"}, on: func(r string) bool { return !matchesAny(r, resources...) }})
}

func matchesAny(text string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // A malformed pattern matches nothing.
		return matches
	})
}

func (d *denial) denies(action, resource string) bool {
	applies := d != nil && (d.on == nil || (resource != "" && d.on(resource)))
	return applies && d.inverse != matchesAny(action, d.patterns...)
}

func (s *Simulator) denies(action, resource string) bool {
	return slices.ContainsFunc(s.denials, func(d *denial) bool { return d.denies(action, resource) })
}

// hostingKinds are the kinds of object by the member of a call that names one.
var hostingKinds = map[string]string{
	"ModelName": kindModel, "EndpointConfigName": kindConfig, "EndpointName": kindEndpoint, "InferenceComponentName": kindComponent,
}

// resource returns the end of the ARN that a SageMaker call is about, or "" if it has none or is not about hosting.
func (q *request) resource() string {
	subject := q.service.operations[q.Operation].subject
	if q.Service != sageMakerName {
		return ""
	}
	if kind, ok := hostingKinds[subject]; ok {
		return kind + "/" + q.Name
	}
	resource := q.Name[strings.LastIndex(q.Name, ":")+1:]
	if kind, _, _ := strings.Cut(resource, "/"); subject == "ResourceArn" && slices.Contains(slices.Collect(maps.Values(hostingKinds)), kind) {
		return resource
	}
	return ""
}

// needs returns the IAM actions that a request takes: its own, and those that AWS checks along with it.
func (q *request) needs() []string {
	actions := []string{q.action()}
	switch {
	case q.Operation == "GetCallerIdentity": // No policy can deny it.
		return nil
	case q.Operation == "InvokeEndpointWithResponseStream":
		return []string{"sagemaker:InvokeEndpoint"}
	case q.Operation == "HeadObject":
		return []string{"s3:GetObject"}
	case q.Operation == "ListObjectsV2":
		return []string{"s3:ListBucket"}
	case q.Service == sageMakerName && len(q.in.docs("Tags")) > 0 && q.Operation != "AddTags":
		actions = append(actions, "sagemaker:AddTags")
	case len(q.in.sub("Tags")) > 0 && q.Operation == "RegisterScalableTarget":
		actions = append(actions, "application-autoscaling:TagResource")
	case len(q.in.docs("Tags")) > 0 && q.Operation == "PutMetricAlarm":
		actions = append(actions, "cloudwatch:TagResource")
	}
	passesRole := q.in.has("ExecutionRoleArn") || q.in.sub("DefaultUserSettings").has("ExecutionRole") ||
		q.in.sub("UserSettings").has("ExecutionRole")
	if passesRole {
		actions = append(actions, "iam:PassRole")
	}
	return actions
}

// validates returns the actions whose lack RegisterScalableTarget reports as a ValidationException.
func (q *request) validates() []string {
	if q.Operation != "RegisterScalableTarget" {
		return nil
	}
	actions := []string{"cloudwatch:PutMetricAlarm", "cloudwatch:DescribeAlarms", "cloudwatch:DeleteAlarms", "iam:CreateServiceLinkedRole"}
	if q.in.str("ScalableDimension") == copyDimension {
		return append(actions, "sagemaker:DescribeInferenceComponent", "sagemaker:UpdateInferenceComponentRuntimeConfig")
	}
	return append(actions, "sagemaker:DescribeEndpoint", "sagemaker:DescribeEndpointConfig", "sagemaker:UpdateEndpointWeightsAndCapacities")
}

// admit applies the rate limit and the denied actions.
func (s *Simulator) admit(q *request) error {
	if !s.takeToken(q.Call) {
		s.throttled++
		return badRequest(q.service.throttled, "Rate exceeded")
	}
	policy, resource := s.identity(q.Call).policy, q.resource()
	lacking := func(actions []string) []string {
		return slices.DeleteFunc(actions, func(action string) bool { return !s.denies(action, resource) && !policy.denies(action, resource) })
	}
	if denied := lacking(q.needs()); len(denied) > 0 {
		return s.accessDenied(q, denied[0])
	}
	if denied := lacking(q.validates()); len(denied) > 0 {
		return invalid("User is missing the following permissions: %s", strings.Join(denied, ", "))
	}
	return nil
}

// accessDenied is how the request's service reports a missing permission.
func (s *Simulator) accessDenied(q *request, action string) error {
	err := badRequest(q.service.denied,
		"User: %s is not authorized to perform: %s on resource: %s because no identity-based policy allows the %s action",
		s.identity(q.Call).arn, action, cmp.Or(q.Name, "*"), action)
	if err.code == "AccessDenied" || q.service == sageMakerRuntime {
		err.status = http.StatusForbidden
	}
	return err
}

// denyOnce is the error of Fault.Denied, which refuses the first action that the request needs.
func (s *Simulator) denyOnce(q *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accessDenied(q, append(q.needs(), q.action())[0])
}

type bucketKey struct{ region, service, operation string }

type bucket struct {
	tokens float64
	filled time.Time
}

func (s *Simulator) takeToken(c Call) bool {
	rate, ok := s.options.RateLimits[c.Operation]
	if !ok {
		rate = s.options.RateLimit
	}
	if rate <= 0 {
		return true
	}
	size := cmp.Or(float64(s.options.Burst), math.Ceil(rate))
	now := time.Now()
	key := bucketKey{c.Region, c.Service, c.Operation}
	b, ok := s.buckets[key]
	if !ok {
		b = &bucket{tokens: size, filled: now}
		s.buckets[key] = b
	}
	b.tokens = min(size, b.tokens+now.Sub(b.filled).Seconds()*rate)
	b.filled = now
	if b.tokens < 1 {
		return false
	}
	b.tokens--
	return true
}
