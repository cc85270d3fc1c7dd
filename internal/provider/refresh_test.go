package provider_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// afterTagsAreListed holds the reply to the next call of an operation until the tags of an ARN have been listed, and then does something.
// It returns that call's fault.
func afterTagsAreListed(e *acctest.Env, operation, arn string, do func()) *simulator.Fault {
	listed := make(chan struct{})
	noteListing := sync.OnceFunc(func() { close(listed) })
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation == "ListTags" && strings.EqualFold(c.Name, arn) {
			return &simulator.Fault{Then: noteListing}
		}
		return nil
	})
	hold := &simulator.Fault{Then: func() {
		select {
		case <-listed:
			do()
		case <-time.After(time.Minute):
			e.T.Errorf("ListTags waits for the reply to %s", operation)
		}
	}}
	e.Inject(operation, 1, hold)
	return hold
}

func TestRefreshListsTagsBesideTheDescribeCall(t *testing.T) {
	e, hcl := acctest.New(t, acctest.Options{}), stacks.Stack{}.HCL()
	e.ApplyOnly(hcl)
	afterTagsAreListed(e, "DescribeModel", e.Attr("sagemaker_model.m", "arn"), func() {})
	afterTagsAreListed(e, "DescribeEndpoint", e.Attr("sagemaker_endpoint.e", "arn"), func() {})
	e.Sim.ResetCalls()
	e.PlanIsEmpty(hcl)
	acctest.Equal(t, "calls of ListTags", e.Sim.Count("ListTags"), 3)
}

func TestTagsOfAChangedEndpointAreListedAfterItIsDescribed(t *testing.T) {
	e, hcl := acctest.New(t, acctest.Options{}), stacks.Stack{}.HCL()
	e.ApplyOnly(hcl)
	client, arn := e.SageMaker(), e.Attr("sagemaker_endpoint.e", "arn")
	config := acctest.Do(e, client.DescribeEndpointConfig,
		&sagemaker.DescribeEndpointConfigInput{EndpointConfigName: new(e.Endpoint("live").Config)})
	acctest.Do(e, client.CreateEndpointConfig,
		&sagemaker.CreateEndpointConfigInput{EndpointConfigName: new("other"), ProductionVariants: config.ProductionVariants})
	acctest.Do(e, client.UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: new("other")})
	afterTagsAreListed(e, "DescribeEndpoint", arn, func() {
		acctest.Do(e, client.AddTags, &sagemaker.AddTagsInput{ResourceArn: &arn, Tags: object.Tags{"team": "latecomers"}.SDK()})
	})
	e.PlanChanges(hcl).Says("latecomers")
}

func TestTagsOfAReplacedModelAreListedAfterItIsDescribed(t *testing.T) {
	e, hcl := acctest.New(t, acctest.Options{}), stacks.BareModel(`primary_container { image = "`+stacks.V1+`" }`)
	e.ApplyOnly(hcl)
	client, arn := e.SageMaker(), e.Attr("sagemaker_model.m", "arn")
	old := acctest.Do(e, client.DescribeModel, &sagemaker.DescribeModelInput{ModelName: new("m")})
	// The first attempt to describe it fails, and by the second, a stranger's model has taken its name.
	first := afterTagsAreListed(e, "DescribeModel", arn, func() {
		acctest.Do(e, client.DeleteModel, &sagemaker.DeleteModelInput{ModelName: old.ModelName})
		acctest.Do(e, client.CreateModel,
			&sagemaker.CreateModelInput{ModelName: old.ModelName, ExecutionRoleArn: old.ExecutionRoleArn, PrimaryContainer: old.PrimaryContainer})
	})
	first.Status = http.StatusInternalServerError
	e.PlanChanges(hcl).Says("Model was replaced")
}

func TestComponentThatGoesBetweenTheTwoReadsIsGone(t *testing.T) {
	e, hcl := acctest.New(t, acctest.Options{}), stacks.Hosted{}.HCL()
	e.ApplyOnly(hcl)
	arn, deleted := e.Attr(stacks.ComponentAddress, "arn"), make(chan struct{})
	e.Inject("DescribeInferenceComponent", 1, &simulator.Fault{Then: func() {
		acctest.Do(e, e.SageMaker().DeleteInferenceComponent, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: new("llm")})
		close(deleted)
	}})
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation == "ListTags" && strings.EqualFold(c.Name, arn) {
			<-deleted
		}
		return nil
	})
	e.PlanChanges(hcl).Says(stacks.ComponentAddress + " will be created")
}
