package simulator

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"strings"
	"time"
)

type denial struct{ patterns []string }

// Deny refuses IAM actions such as "sagemaker:ListEndpoints" or "logs:*" until allow is called.
func (s *Simulator) Deny(actions ...string) (allow func()) {
	d := &denial{}
	for _, action := range actions {
		d.patterns = append(d.patterns, strings.ToLower(action))
	}
	return enlist(s, &s.denials, d)
}

func (s *Simulator) denies(action string) bool {
	for _, d := range s.denials {
		for _, pattern := range d.patterns {
			// A malformed pattern matches nothing.
			if ok, _ := path.Match(pattern, strings.ToLower(action)); ok {
				return true
			}
		}
	}
	return false
}

// admit applies the rate limit and the denied actions.
func (s *Simulator) admit(q *request) error {
	if !s.takeToken(q.Call) {
		return badRequest(q.service.throttled, "Rate exceeded")
	}
	if q.action() == "sts:GetCallerIdentity" { // No policy can deny it.
		return nil
	}
	actions := []string{q.action()}
	if q.Service == sageMakerName && len(q.in.docs("Tags")) > 0 {
		actions = append(actions, "sagemaker:AddTags")
	}
	for _, action := range actions {
		if !s.denies(action) {
			continue
		}
		err := badRequest(q.service.denied,
			"User: %s is not authorized to perform: %s on resource: %s because no identity-based policy allows the %s action",
			s.identity(q.Call).arn, action, cmp.Or(q.Name, "*"), action)
		if err.code == "AccessDenied" || q.Operation == "InvokeEndpoint" {
			err.status = http.StatusForbidden
		}
		return err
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
