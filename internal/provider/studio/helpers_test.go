package studio_test

import (
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const (
	studioBadRole   = "arn:aws:iam::" + simulator.Account + ":role/failing"
	studioImage     = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":image/lab"
	studioVersion   = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":image-version/lab/1"
	studioLifecycle = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":studio-lifecycle-config/start"

	studioErases = `retention_policy { home_efs_file_system = "Delete" }` + "\n"
	studioAllows = "allow_replacement = true\n"
	studioForces = "force_delete_apps = true\n"
)

func studioProfile(e *acctest.Env, name string) *sagemaker.DescribeUserProfileOutput {
	e.T.Helper()
	return acctest.Do(e, e.SageMaker().DescribeUserProfile,
		&sagemaker.DescribeUserProfileInput{DomainId: stacks.StudioDomain(e).DomainId, UserProfileName: &name})
}

// studioVolumes maps each volume to whether it has outlived its domain.
func studioVolumes(e *acctest.Env) map[string]bool {
	volumes := map[string]bool{}
	for _, v := range e.AWS.Volumes() {
		volumes[v.ID] = v.Retained
	}
	return volumes
}

// studioSent requires the bodies of an operation's calls since the last check, without the object's name.
func studioSent(e *acctest.Env, operation string, want ...string) {
	e.T.Helper()
	decode := func(body []byte) (members map[string]any) {
		e.Must(json.Unmarshal(body, &members))
		delete(members, "DomainId")
		delete(members, "UserProfileName")
		return members
	}
	var got, wanted []map[string]any
	for _, c := range e.Sim.Calls() {
		if c.Operation == operation {
			got = append(got, decode(c.Body))
		}
	}
	for _, body := range want {
		wanted = append(wanted, decode([]byte(body)))
	}
	acctest.Equal(e.T, operation, got, wanted)
	e.Sim.ResetCalls()
}
