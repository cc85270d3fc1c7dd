package provider_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sweep"
)

func init() {
	resource.AddTestSweepers("sagemaker", &resource.Sweeper{Name: "sagemaker", F: func(region string) error {
		if !onRealAWS() {
			return errors.New("sweeping needs SAGEMAKER_ACC_REAL_AWS=1")
		}
		ctx, cancel := context.WithTimeout(context.Background(), 90*time.Minute)
		defer cancel()
		cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
		if err != nil {
			return err
		}
		return sweep.All(ctx, cfg, sweep.Prefix)
	}})
}

func TestSweepTakesOnlyTheTestPrefix(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	named := func(label, name string) string {
		return strings.NewReplacer(`"d"`, `"`+label+`"`, `"live"`, `"`+name+`"`).Replace(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	}
	e.ApplyOnly(named("leaked", sweep.Prefix+"x") + named("other", "not-"+sweep.Prefix+"x") +
		stacks.StudioSite{Name: sweep.Prefix + "x", Profile: "ann"}.HCL())
	stacks.StudioStartApp(e, new("ann"), nil)
	e.MakeAlarms(sweep.Prefix+"x", "terraform-wake-from-zero/endpoint/"+sweep.Prefix+"x", "terraform-other")
	e.Must(sweep.All(t.Context(), e.AWSConfig(), sweep.Prefix))
	acctest.Equal(t, "endpoints", e.AWS.Endpoints(), []string{"not-" + sweep.Prefix + "x"})
	e.Holds(1, 1)
	acctest.Equal(t, "alarms and domains", append(e.AWS.Alarms(), e.AWS.Domains()...), []string{"terraform-other"})
	acctest.Equal(t, "volumes", e.AWS.Volumes(), nil)
}
