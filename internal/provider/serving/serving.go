// Package serving defines the resources and data sources that host models.
package serving

import (
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resources returns the package's resource types.
func Resources() []*tf.Resource {
	return []*tf.Resource{
		modelResource(),
		endpointConfigurationResource(),
		endpointResource(),
		deploymentResource(),
		inferenceComponentResource(),
		autoscalingResource(),
	}
}

// DataSources returns the package's data sources.
func DataSources() []*tf.DataSource {
	return []*tf.DataSource{modelData(), endpointConfigurationData(), endpointData(), modelPackageData()}
}

// A deployment policy may run for 8 hours, and its rollback as long again. Delete has to wait out an update.
var fleetTimeouts = tf.Timeouts{Create: 4 * time.Hour, Update: 18 * time.Hour, Delete: 18 * time.Hour}

type memory struct {
	Created   time.Time                 `json:"created,omitzero"`
	Serving   hosting.Serving           `json:"serving,omitzero"`
	Component hosting.ComponentProgress `json:"component,omitzero"`
	Scaling   hosting.ScalingProgress   `json:"scaling,omitzero"`
}

func newMemory() any { return new(memory) }

func memoryOf(m *tf.Memory) *memory { return tf.Own[memory](m) }

func hostingIn(r *tf.Region) *hosting.Service {
	return tf.Shared(r, func() *hosting.Service { return hosting.New(r.AWS) })
}
