package apierr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

const validation = "ValidationException"

func sdkError(operation, code, message string) error {
	return fmt.Errorf("wrapped: %w", &smithy.OperationError{
		ServiceID: "SageMaker", OperationName: operation, Err: &smithy.GenericAPIError{Code: code, Message: message},
	})
}

var samples = []struct {
	operation, code, message string
	kind                     apierr.Kind
	subject                  apierr.Subject
}{
	{"UpdateEndpoint", validation, `Could not find endpoint "e".`, apierr.NotFound, apierr.Endpoint},
	{"UpdateEndpoint", validation, `Could not find endpoint configuration "c".`, apierr.NotFound, apierr.EndpointConfig},
	{"DescribeModel", validation, `Could not find model "m".`, apierr.NotFound, apierr.Model},
	{"CreateModel", validation, `Could not find model data at s3://b/k.`, apierr.Invalid, ""},
	{"DescribeModel", validation, ``, apierr.Invalid, ""},
	{"DescribeInferenceComponent", validation, `Could not find inference component "c".`, apierr.NotFound, apierr.Component},
	{"DescribeUserProfile", "ResourceNotFound", ``, apierr.NotFound, apierr.UserProfile},
	{"CreateUserProfile", "ResourceNotFound", ``, apierr.NotFound, apierr.Domain},
	{"CreateEndpoint", validation, `Cannot create already existing endpoint "e".`, apierr.AlreadyExists, ""},
	{"CreateDomain", "ResourceInUse", ``, apierr.AlreadyExists, ""},
	{"DeleteDomain", "ResourceInUse", `Unable to delete Domain [d] because UserProfile(s) are associated with it.`, apierr.InUse, ""},
	{"DeleteEndpoint", validation, `Cannot update in-progress endpoint "e".`, apierr.Busy, ""},
	{"DeleteInferenceComponent", validation, `Cannot delete inference component c while it is in state CREATE_IN_PROGRESS`, apierr.Busy, ""},
	{"CreateModel", validation, `Could not access model data at s3://b/k.`, apierr.Propagation, ""},
	{"CreateModel", validation, `1 validation error detected: Value 'x_IN_PROGRESS' at 'modelName' failed`, apierr.Invalid, ""},
	{"UpdateEndpoint", validation, `The variant(s) "[a]" must be deregistered as scalable targets with Application Auto Scaling`,
		apierr.ScalingBlock, ""},
	{"UpdateEndpoint", validation, `Cannot update endpoint "e" with the currently in use endpoint configuration "c".`, apierr.ConfigInUse, ""},
	{"RegisterScalableTarget", validation, `User is missing the following permissions: a:B, c:D`, apierr.Denied, ""},
	{"PutScalingPolicy", "FailedResourceAccessException", ``, apierr.AlarmsUnreadable, ""},
	{"ListTags", "ThrottlingException", `Rate exceeded`, apierr.Throttled, ""},
	{"CreateEndpoint", "ResourceLimitExceeded", ``, apierr.Quota, ""},
	{"ListEndpoints", "AccessDeniedException", ``, apierr.Denied, ""},
}

func TestClassify(t *testing.T) {
	for _, s := range samples {
		if got := apierr.Classify(sdkError(s.operation, s.code, s.message)); got.Kind != s.kind || got.Subject != s.subject {
			t.Errorf("%s %q is kind %d of %q, want %d of %q", s.operation, s.message, got.Kind, got.Subject, s.kind, s.subject)
		}
	}
}

func TestExplain(t *testing.T) {
	denied := apierr.Explain(sdkError("CreateModel", "AccessDeniedException",
		"User: x is not authorized to perform: iam:PassRole on resource: y"))
	if !strings.HasPrefix(denied, "wrapped: CreateModel failed with AccessDeniedException") ||
		!strings.Contains(denied, "Allow iam:PassRole") {
		t.Errorf("a denial reads: %s", denied)
	}
	quoted := apierr.Explain(sdkError("CreateModel", validation,
		"1 validation error detected: Value '{KEY=it's secret}' at 'primaryContainer.environment' failed"))
	if strings.Contains(quoted, "secret") || !strings.Contains(quoted, "primaryContainer.environment") {
		t.Errorf("a refused environment reads: %s", quoted)
	}
}

// No message makes an object count as gone unless it says that it was not found.
func FuzzClassify(f *testing.F) {
	for _, s := range samples {
		f.Add(s.message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		err := sdkError("DescribeEndpoint", validation, message)
		saysSo := strings.HasPrefix(message, "Could not find endpoint") && !strings.HasPrefix(message, "Could not find endpoint configuration")
		if apierr.Missing(err, apierr.Endpoint) != saysSo || !strings.Contains(apierr.Explain(err), validation) {
			t.Errorf("%q is %+v", message, apierr.Classify(err))
		}
	})
}
