package simulator

import (
	"cmp"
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
}

// Deny refuses IAM actions such as "sagemaker:ListEndpoints" or "logs:*" until allow is called.
func (s *Simulator) Deny(actions ...string) (allow func()) {
	return enlist(s, &s.denials, &denial{patterns: actions})
}

// AllowOnly refuses all other IAM actions until lift is called.
func (s *Simulator) AllowOnly(actions ...string) (lift func()) {
	return enlist(s, &s.denials, &denial{patterns: actions, inverse: true})
}

func (d *denial) denies(action string) bool {
	return d != nil && d.inverse != slices.ContainsFunc(d.patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(action)) // A malformed pattern matches nothing.
		return matches
	})
}

func (s *Simulator) denies(action string) bool {
	return slices.ContainsFunc(s.denials, func(d *denial) bool { return d.denies(action) })
}

// needs returns the IAM actions that a request takes: its own, and those that AWS checks along with it.
func (q *request) needs() []string {
	actions := []string{q.action()}
	switch {
	case q.Operation == "GetCallerIdentity": // No policy can deny it.
		return nil
	case q.Operation == "InvokeEndpointWithResponseStream":
		return []string{"sagemaker:InvokeEndpoint"}
	case q.Service == sageMakerName && len(q.in.docs("Tags")) > 0 && q.Operation != "AddTags":
		actions = append(actions, "sagemaker:AddTags")
	case len(q.in.sub("Tags")) > 0 && q.Operation == "RegisterScalableTarget":
		actions = append(actions, "application-autoscaling:TagResource")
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
		return badRequest(q.service.throttled, "Rate exceeded")
	}
	caller := s.identity(q.Call)
	lacking := func(actions []string) []string {
		return slices.DeleteFunc(actions, func(action string) bool { return !s.denies(action) && !caller.policy.denies(action) })
	}
	if denied := lacking(q.needs()); len(denied) > 0 {
		err := badRequest(q.service.denied,
			"User: %s is not authorized to perform: %s on resource: %s because no identity-based policy allows the %s action",
			caller.arn, denied[0], cmp.Or(q.Name, "*"), denied[0])
		if err.code == "AccessDenied" || q.service == sageMakerRuntime {
			err.status = http.StatusForbidden
		}
		return err
	}
	if denied := lacking(q.validates()); len(denied) > 0 {
		return invalid("User is missing the following permissions: %s", strings.Join(denied, ", "))
	}
	return nil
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
