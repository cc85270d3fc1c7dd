// Package catalog reads the hosting objects of one region: what models and configurations hold, and what
// endpoints and components are doing. It changes nothing in AWS, and knows nothing of Terraform.
package catalog

import (
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Catalog works on one region for one run of Terraform, and remembers what it has read in that run.
type Catalog struct {
	AWS     *awsclient.Clients
	Secrets redact.Secrets

	specs     object.SyncMap[Ref, *Spec]
	lastReads object.SyncMap[Ref, *Live]
	absent    object.SyncMap[Ref, bool]      // a read that finds nothing needs no confirming
	gone      object.SyncMap[Ref, bool]      // this run has deleted it, or found it missing
	modified  object.SyncMap[Ref, time.Time] // of a fleet: a read from before this is stale
	created   object.SyncMap[Ref, bool]      // by this run

	// adapterSearch has the components of an endpoint that look for their adapters at the same time share each read.
	adapterSearch wait.Turn
	rosters       object.SyncMap[string, roster] // by endpoint

	planned    object.SyncMap[Ref, Planned]
	successors object.SyncMap[Ref, Planned]
	unnamed    object.SyncMap[apierr.Subject, *unnamed]
	arriving   object.SyncMap[apierr.Subject, bool] // this run plans to create one of the kind
}
