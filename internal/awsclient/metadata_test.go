package awsclient

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
)

func TestReplyDoesNotHoldItsExchange(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"EndpointName": "live"}`))
	}))
	defer server.Close()
	session := &Session{aws: aws.Config{BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}}}

	client := session.Clients("us-east-1").SageMaker()
	reply, err := client.DescribeEndpoint(t.Context(), &sagemaker.DescribeEndpointInput{EndpointName: new("live")})
	if err != nil {
		t.Fatal(err)
	}
	if name := aws.ToString(reply.EndpointName); name != "live" {
		t.Errorf("the reply names %q", name)
	}
	if awsmiddleware.GetRawResponse(reply.ResultMetadata) != nil {
		t.Error("the reply holds its HTTP response")
	}
}
