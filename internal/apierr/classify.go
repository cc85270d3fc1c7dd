// Package apierr is the one place that reads AWS error codes and messages. It
// sorts errors into kinds, and words each kind for the user.
package apierr

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

// Kind says what an error means for the caller.
type Kind int

// The kinds of error. Other includes nil and everything that AWS did not answer.
const (
	Other            Kind = iota
	NotFound              // Class.Subject says what is missing
	AlreadyExists         // the name is taken
	Busy                  // the object is changing; wait and call again
	Propagation           // IAM or a new object may not be visible yet
	Throttled             // too many calls
	Transient             // a fault inside AWS
	Quota                 // an account limit
	Denied                // the caller lacks Class.Action
	Expired               // the credentials are no longer accepted
	ScalingBlock          // a scalable target stands in the way of an update
	ConfigInUse           // the endpoint already runs that configuration name
	InUse                 // other objects depend on this one
	AppsRunning           // Studio apps stand in the way of an update
	AlarmsUnreadable      // Application Auto Scaling may not read the alarms of its policies
	Invalid               // AWS refuses the request as written
)

// Subject is a type of object that can be missing.
type Subject string

// The subjects of NotFound.
const (
	Model          Subject = "model"
	EndpointConfig Subject = "endpoint configuration"
	Endpoint       Subject = "endpoint"
	Component      Subject = "inference component"
	ModelPackage   Subject = "model package"
	Domain         Subject = "domain"
	UserProfile    Subject = "user profile"
	App            Subject = "app"
	ScalingObject  Subject = "scalable target or policy"
	Logs           Subject = "log group or stream"
	Alarm          Subject = "alarm"
)

// Class is what is known about an error.
type Class struct {
	Kind      Kind
	Subject   Subject
	Operation string
	Action    string // the IAM action, such as sagemaker:ListEndpoints; or several, with commas
	Code      string
	Message   string
}

type phrase struct {
	text    string
	kind    Kind
	subject Subject
}

// prefixes are tried in order: "Could not find endpoint" would also match a
// configuration, and "Could not find model" an S3 object.
var prefixes = []phrase{
	{"Could not find endpoint configuration", NotFound, EndpointConfig},
	{"Could not find endpoint", NotFound, Endpoint},
	{"Could not find model data", Invalid, ""},
	{"Could not find model package", NotFound, ModelPackage},
	{"Could not find model", NotFound, Model},
	{"Could not find inference component", NotFound, Component},
	{"Cannot create already existing", AlreadyExists, ""},
	{"Cannot update in-progress", Busy, ""},
	{"Could not access model data", Propagation, ""},
}

var fragments = []phrase{
	{"is missing the following permissions", Denied, ""}, // RegisterScalableTarget's
	{"_IN_PROGRESS", Busy, ""},
	{"has no capacity to process this request", Busy, ""},
	{"status should be in 'InService'", Busy, ""},
	{"is not in InService", Busy, ""},
	{"must be deregistered as scalable targets", ScalingBlock, ""},
	{"currently in use endpoint configuration", ConfigInUse, ""},
	{"is a base inference component", InUse, ""},
	{"with InService App", AppsRunning, ""},
	{"has already been deleted", NotFound, App},
	{"previously failed and was automatically deleted", NotFound, App},
	{`allows the action "sts:AssumeRole"`, Propagation, ""},
	{"Ensure that the role exists and the image was granted pull permission", Propagation, ""},
	{"does not grant ecr:", Propagation, ""},
	{" of account ", NotFound, Endpoint}, // the runtime's
	{"already exists", AlreadyExists, ""},
}

var codes = map[string]Kind{
	"ThrottlingException": Throttled, "Throttling": Throttled, "TooManyRequestsException": Throttled,
	"AccessDeniedException": Denied, "AccessDenied": Denied, "UnauthorizedOperation": Denied,
	"ResourceLimitExceeded": Quota, "LimitExceededException": Quota, "LimitExceeded": Quota,
	"ConcurrentUpdateException": Busy, "ConflictException": Busy,
	"InternalFailure": Transient, "InternalServiceException": Transient, "ServiceUnavailable": Transient,
	"ExpiredToken": Expired, "ExpiredTokenException": Expired, "InvalidClientTokenId": Expired, "UnrecognizedClientException": Expired,
	"ResourceAlreadyExists": AlreadyExists, "FailedResourceAccessException": AlarmsUnreadable,
}

var iamPrefixes = map[string]string{
	"Application Auto Scaling": "application-autoscaling", "CloudWatch Logs": "logs", "CloudWatch": "cloudwatch",
	"SageMaker": "sagemaker", "SageMaker Runtime": "sagemaker", "STS": "sts", "S3": "s3",
}

// iamActions are those that are not named after their operation.
var iamActions = map[string]string{"HeadObject": "GetObject", "ListObjectsV2": "ListBucket"}

var deniedAction = regexp.MustCompile(`(?:not authorized to perform:?|following permissions:) ([a-z0-9-]+:\w+(?:, [a-z0-9-]+:\w+)*)`)

// Classify sorts an error from the AWS SDK, however deeply it is wrapped.
func Classify(err error) Class {
	var api smithy.APIError
	if !errors.As(err, &api) {
		return Class{}
	}
	c := Class{Code: api.ErrorCode(), Message: api.ErrorMessage()}
	var op *smithy.OperationError
	if errors.As(err, &op) {
		c.Operation, c.Action = op.Operation(), iamPrefixes[op.Service()]+":"+cmp.Or(iamActions[op.Operation()], op.Operation())
	}
	c.Kind, c.Subject = sort(c)
	if m := deniedAction.FindStringSubmatch(c.Message); c.Kind == Denied && m != nil {
		c.Action = m[1]
	}
	var reply interface{ HTTPStatusCode() int }
	if c.Kind == Other && errors.As(err, &reply) && reply.HTTPStatusCode() >= 500 {
		c.Kind = Transient
	}
	return c
}

func sort(c Class) (Kind, Subject) {
	// To a caller who may not list the bucket, S3 denies what is not there.
	if c.Code == "NoSuchKey" || (c.Operation == "GetObject" && c.Code == "AccessDenied" && isBlankOrOfListing(c.Message)) {
		return NotFound, ""
	}
	if c.Operation == "HeadObject" && c.Code == "Forbidden" { // its reply has no body
		return Denied, ""
	}
	if kind, ok := codes[c.Code]; ok {
		return kind, ""
	}
	switch c.Code {
	case "ResourceNotFound", "ResourceNotFoundException", "ObjectNotFoundException":
		return NotFound, missingSubject(c)
	case "ResourceInUse":
		if kind, _ := byMessage(c); kind != Invalid {
			return kind, ""
		}
		if strings.HasPrefix(c.Operation, "Create") {
			return AlreadyExists, ""
		}
		return InUse, ""
	case "ValidationException", "ValidationError":
		return byMessage(c)
	}
	return Other, ""
}

func isBlankOrOfListing(denial string) bool {
	m := deniedAction.FindStringSubmatch(denial)
	return m == nil || m[1] == "s3:ListBucket"
}

// constraintViolation starts messages that quote the user's own values, which
// must not be mistaken for any of the phrases.
var constraintViolation = regexp.MustCompile(`^\d+ validation errors? detected`)

func byMessage(c Class) (Kind, Subject) {
	if constraintViolation.MatchString(c.Message) {
		return Invalid, ""
	}
	if i := slices.IndexFunc(prefixes, func(p phrase) bool { return strings.HasPrefix(c.Message, p.text) }); i >= 0 {
		return prefixes[i].kind, prefixes[i].subject
	}
	if i := slices.IndexFunc(fragments, func(p phrase) bool { return strings.Contains(c.Message, p.text) }); i >= 0 {
		return fragments[i].kind, fragments[i].subject
	}
	if strings.Contains(c.Operation, "ModelPackage") && strings.Contains(c.Message, "does not exist") {
		return NotFound, ModelPackage
	}
	return Invalid, ""
}

func missingSubject(c Class) Subject {
	service, _, _ := strings.Cut(c.Action, ":")
	switch {
	case service == "logs":
		return Logs
	case service == "cloudwatch":
		return Alarm
	case service == "application-autoscaling":
		return ScalingObject
	case strings.HasSuffix(c.Operation, "App"):
		return App
	case strings.HasSuffix(c.Operation, "UserProfile") && c.Operation != "CreateUserProfile":
		return UserProfile
	case strings.HasSuffix(c.Operation, "Domain"), c.Operation == "CreateUserProfile":
		return Domain
	case strings.Contains(c.Operation, "ModelPackage"):
		return ModelPackage
	}
	return ""
}

// Is reports whether err is of one of the kinds.
func Is(err error, kinds ...Kind) bool {
	return err != nil && slices.Contains(kinds, Classify(err).Kind)
}

// Missing reports whether err says that an object of this type does not exist.
func Missing(err error, subject Subject) bool {
	c := Classify(err)
	return c.Kind == NotFound && c.Subject == subject
}

// IgnoreMissing returns nil where Missing holds, and err otherwise.
func IgnoreMissing(err error, subject Subject) error {
	if Missing(err, subject) {
		return nil
	}
	return err
}

// IgnoreDenied returns nil for a call that the role may not make, and err otherwise.
func IgnoreDenied(err error) error {
	if Is(err, Denied) {
		return nil
	}
	return err
}

// LacksRoom reports whether an error or a failure reason says that an endpoint's instances cannot take another copy of a component.
func LacksRoom(text string) bool { return strings.Contains(text, "not enough hardware resources") }

// IsAboutRoom reports whether a failure reason says that there was no room for the new instances or copies.
func IsAboutRoom(reason string) bool {
	return LacksRoom(reason) || strings.Contains(reason, "InsufficientInstanceCapacity") || strings.Contains(reason, "service limit")
}

// MentionsAlarms reports whether a message or a failure reason is about alarms. AWS's own words for those have not been seen.
func MentionsAlarms(text string) bool { return strings.Contains(strings.ToLower(text), "alarm") }

// IsGarbled reports whether a reply was not in the API's format at all.
func IsGarbled(err error) bool {
	_, garbled := errors.AsType[*smithy.DeserializationError](err)
	return garbled
}

// CannotStart reports whether a failure reason says that a container died before it could write a log.
func CannotStart(reason string) bool { return strings.Contains(reason, "CannotStartContainerError") }
