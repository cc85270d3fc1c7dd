package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// offlineAWS needs no account, and takes the regions of every partition.
const offlineAWS = `
provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_region_validation      = true
}
`

// Place is a repository in a region.
type Place struct{ Repository, Region string }

// event is a line of the CLI's JSON output.
type event struct {
	Type string
	Hook struct {
		Resource struct {
			Key int `json:"resource_key"`
		}
		ID string `json:"id_value"`
	}
	Diagnostic struct{ Summary, Detail string }
}

func planEvents(ctx context.Context, w *tfcli.Workspace, hcl string) (events []event, _ error) {
	if err := w.Write("main.tf", offlineAWS+hcl); err != nil {
		return nil, err
	}
	result, err := w.Run(ctx, "plan", "-json") // the data sources that fail do not stop the others
	for line := range strings.Lines(result.Output) {
		var e event
		if json.Unmarshal([]byte(line), &e) == nil {
			events = append(events, e)
		}
	}
	return events, err
}

var (
	repositoryList = regexp.MustCompile(`one of \[(.*)\]`)
	noAccount      = regexp.MustCompile(`(?i)no registry ID available|couldn't find resource`)
	quoted         = regexp.MustCompile(`"([^"]+)"`)
)

// PrebuiltRepositories returns those that hashicorp/aws's aws_sagemaker_prebuilt_ecr_image takes. It lists them when it refuses one.
func PrebuiltRepositories(ctx context.Context, w *tfcli.Workspace) (names []string, _ error) {
	events, err := planEvents(ctx, w, `data "aws_sagemaker_prebuilt_ecr_image" "none" { repository_name = "?" }`)
	for _, e := range events {
		for _, m := range quoted.FindAllStringSubmatch(repositoryList.FindString(e.Diagnostic.Summary), -1) {
			names = append(names, m[1])
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("hashicorp/aws listed no repositories: %+v", events)
	}
	return names, err
}

// PrebuiltAccounts asks a provider's aws_sagemaker_prebuilt_ecr_image for the account of each place. Those that have none are left out.
func PrebuiltAccounts(ctx context.Context, w *tfcli.Workspace, provider string, places []Place) (map[Place]string, error) {
	list, err := json.Marshal(places)
	if err != nil {
		return nil, err
	}
	events, err := planEvents(ctx, w, fmt.Sprintf(`
locals { places = jsondecode(%q) }
data "aws_sagemaker_prebuilt_ecr_image" "each" {
  provider        = %s
  count           = length(local.places)
  repository_name = local.places[count.index].Repository
  region          = local.places[count.index].Region
}`, list, provider))
	accounts, absent := map[Place]string{}, 0
	for _, e := range events {
		if e.Type == "apply_complete" {
			accounts[places[e.Hook.Resource.Key]] = e.Hook.ID
		}
		if noAccount.MatchString(e.Diagnostic.Summary + e.Diagnostic.Detail) {
			absent++
		}
	}
	if err == nil && len(accounts)+absent != len(places) {
		err = fmt.Errorf("of %d places, %d have an account and %d have none: %+v", len(places), len(accounts), absent, events[len(events)-1])
	}
	return accounts, err
}
