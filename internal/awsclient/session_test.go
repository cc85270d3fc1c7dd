package awsclient

import (
	"errors"
	"net/http"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	awsbase "github.com/hashicorp/aws-sdk-go-base/v2"
)

// hostRecorder stands in for the network: no request leaves the process.
type hostRecorder struct{ host string }

func (r *hostRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	r.host = req.URL.Host
	return nil, errors.New("not sent")
}

func TestEndpointVariants(t *testing.T) {
	for _, name := range []string{"AWS_CA_BUNDLE", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SAGEMAKER", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for want, base := range map[string]awsbase.Config{
		"api.sagemaker.us-west-1.amazonaws.com":      {},
		"api-fips.sagemaker.us-west-1.amazonaws.com": {UseFIPSEndpoint: true},
		"api.sagemaker.us-west-1.api.aws":            {UseDualStackEndpoint: true},
	} {
		network := &hostRecorder{}
		base.Region, base.AccessKey, base.SecretKey = "US-West", "dummy", "dummy"
		base.SkipCredsValidation, base.MaxRetries, base.HTTPClient = true, 1, &http.Client{Transport: network}
		session, err := Open(t.Context(), Config{Base: base})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := session.Clients(session.Region()).SageMaker().ListModels(t.Context(), &sagemaker.ListModelsInput{}); err == nil ||
			network.host != want {
			t.Errorf("the call was for %q (%v), want %q", network.host, err, want)
		}
	}
}
