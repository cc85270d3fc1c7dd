// Package awsclient turns the provider's configuration into AWS clients, one
// set per region, and decides how their calls are paced and retried.
package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsbase "github.com/hashicorp/aws-sdk-go-base/v2"
	basediag "github.com/hashicorp/aws-sdk-go-base/v2/diag"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Endpoints overrides service URLs; an empty one leaves the choice to the SDK.
type Endpoints struct{ SageMaker, Runtime, Scaling, Logs, CloudWatch, S3, Quotas, Pricing string }

// Config is the provider's configuration as far as it concerns AWS.
type Config struct {
	Base                 awsbase.Config
	Endpoints            Endpoints
	SkipRegionValidation bool
}

// Session holds the credentials and clients of one provider block for one run.
type Session struct {
	config  Config
	aws     aws.Config
	offline bool
	regions sync.Map // region to *Clients
	denied  sync.Map // IAM actions that were already warned about
}

// Open resolves credentials and the default region, and checks the account.
func Open(ctx context.Context, config Config) (*Session, error) {
	s := &Session{config: config}
	base := config.Base
	base.SuppressDebugLog = true // request bodies hold container environments
	base.Backoff = backoff{}
	// Checking the account below validates the credentials too, in one call.
	base.SkipCredsValidation = true

	var err error
	if spelled := cmp.Or(base.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")); spelled != "" {
		base.Region, err = s.Resolve(spelled)
		if err != nil {
			return nil, apierr.Problemf("Invalid region", "region %w", err)
		}
	}
	loaded, err := load(ctx, base)
	if err != nil {
		return nil, err
	}
	loaded.Credentials = &restartable{base: base, current: loaded.Credentials}
	if loaded.Region == "" {
		return nil, apierr.Problemf("No region", "set region in the provider block, in AWS_REGION or in your AWS profile")
	}
	loaded.Region, err = s.Resolve(loaded.Region)
	if err != nil {
		return nil, apierr.Problemf("Invalid region", "the AWS profile's region %w", err)
	}
	s.aws = loaded

	base.SkipCredsValidation = config.Base.SkipCredsValidation
	return s, s.checkAccount(ctx, &base)
}

func (s *Session) checkAccount(ctx context.Context, base *awsbase.Config) error {
	restricted := len(base.AllowedAccountIds)+len(base.ForbiddenAccountIds) > 0
	if base.SkipCredsValidation && !restricted {
		return nil
	}
	base.SkipRequestingAccountId = false // an account that is not known cannot be checked
	var account string
	err := signingIn(ctx, func(ctx context.Context) error {
		id, _, diags := awsbase.GetAwsAccountIDAndPartition(ctx, s.aws, base)
		account = id
		return report(ctx, diags)
	})
	if err != nil {
		return err
	}
	if err := base.VerifyAccountIDAllowed(account); err != nil {
		return apierr.Problemf("Wrong AWS account", "%w (see allowed_account_ids and forbidden_account_ids)", err)
	}
	return nil
}

func report(ctx context.Context, diags basediag.Diagnostics) error {
	var errs []error
	for _, d := range diags {
		if d.Severity() == basediag.SeverityError {
			errs = append(errs, fmt.Errorf("%s\n\n%s", d.Summary(), d.Detail()))
		} else {
			notice.Warn(ctx, d.Summary(), "%s", d.Detail())
		}
	}
	return errors.Join(errs...)
}

// Region returns the provider's default region.
func (s *Session) Region() string { return s.aws.Region }

// Resolve is ResolveRegion, except that it honours skip_region_validation.
func (s *Session) Resolve(input string) (string, error) {
	region, err := ResolveRegion(input)
	if s.config.SkipRegionValidation {
		return region, nil
	}
	return region, err
}
