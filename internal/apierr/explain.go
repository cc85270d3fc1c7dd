package apierr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
)

var advice = map[Kind]string{
	Busy: "The object is in the middle of another change. Apply again once that has ended.",
	Propagation: "This was retried in case IAM was still catching up. Check the role's trust policy and its access to the image and the " +
		"artifact.",
	Throttled: "AWS kept throttling the call. Apply again, with a lower -parallelism or a higher max_retries.",
	Expired:   "The credentials have expired or were revoked. Renew them, and run the same command again.",
	Transient: "The fault is on AWS's side. Apply again.",
	Quota: "Raise the quota in Service Quotas, or free some of it. " +
		"A blue/green rollout needs room for the old and the new instances at once.",
	ScalingBlock: "Set preserve_autoscaling = true and allow the application-autoscaling actions, or deregister the variant yourself " +
		"before the rollout.",
	AlarmsUnreadable: "Application Auto Scaling could not read the alarms of a scaling policy. Its service-linked role needs " +
		"cloudwatch:DescribeAlarms, which a service control policy may deny. A role that is new takes a few minutes.",
	InUse:         "Delete what depends on it first.",
	AppsRunning:   "Stop the apps and apply again.",
	AlreadyExists: "Import the existing object or choose another name.",
	NotFound:      "Check its name and region, or create it.",
}

// AlarmAdvice is for an update that has failed over its rollback alarms, or for no given reason.
const AlarmAdvice = "SageMaker reads rollback alarms itself, so the execution role needs cloudwatch:DescribeAlarms on them. " +
	"If there are rollback alarms and none has gone off, check that permission."

var takesAlarms = map[string]bool{"CreateEndpoint": true, "UpdateEndpoint": true, "UpdateInferenceComponent": true}

// quotedValue finds where a constraint violation quotes the request, which may hold secrets.
var quotedValue = regexp.MustCompile(`(?s)Value '.*?' at '([^' ]*)' failed`)

// Explain words an error for the user: the SDK's transport details give way to
// AWS's own message, followed by what to do next.
func Explain(err error) string {
	c := Classify(err)
	var op *smithy.OperationError
	if c.Code == "" || !errors.As(err, &op) {
		return err.Error()
	}
	message := quotedValue.ReplaceAllString(c.Message, "Value (hidden) at '$1' failed")
	text := fmt.Sprintf("%s failed with %s: %s", c.Operation, c.Code, message)
	if c.Kind == Denied {
		text += "\n\nAllow " + c.Action + " for the identity that runs Terraform."
	} else if next, ok := advice[c.Kind]; ok {
		text += "\n\n" + next
	}
	if takesAlarms[c.Operation] && MentionsAlarms(message) && !constraintViolation.MatchString(message) {
		text += "\n\n" + AlarmAdvice
	}
	return strings.Replace(err.Error(), op.Error(), text, 1)
}

// Problem is an error that has a headline of its own.
type Problem struct {
	Summary string
	Cause   error
}

// Problemf makes a Problem whose detail is formatted as by fmt.Errorf.
func Problemf(summary, format string, args ...any) error {
	return &Problem{Summary: summary, Cause: fmt.Errorf(format, args...)}
}

func (p *Problem) Error() string { return p.Cause.Error() }
func (p *Problem) Unwrap() error { return p.Cause }
