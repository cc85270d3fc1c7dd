package stacks

import (
	"fmt"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// DeploymentAddress is the address of Deployment.
const DeploymentAddress = "sagemaker_deployment.d"

// OnGPUs is a deployment on GPU instances. Its address and its endpoint both have the name.
func OnGPUs(name, image string, count int) string {
	return strings.NewReplacer("ml.m5.large", "ml.g5.xlarge", `"d"`, `"`+name+`"`, `"live"`, `"`+name+`"`).
		Replace(Deployment(Variant("main", image, fmt.Sprint("instance_count = ", count))))
}

// Deployment is a deployment d that is named "live".
func Deployment(body ...string) string {
	return fmt.Sprintf("resource \"sagemaker_deployment\" \"d\" {\n name = \"live\"\n execution_role_arn = %q\n%s\n}\n", acctest.Role,
		strings.Join(body, "\n"))
}

// Variant is a variant block of a Deployment.
func Variant(name, image string, more ...string) string {
	return fmt.Sprintf("variant {\n name = %q\n image = %q\n instance_type = \"ml.m5.large\"\n%s\n}", name, image, strings.Join(more, "\n"))
}
