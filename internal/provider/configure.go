package provider

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	awsbase "github.com/hashicorp/aws-sdk-go-base/v2"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func configure(ctx context.Context, config shape.Value, o Options, terraformVersion string) (*tf.Configured, diag.Diagnostics) {
	var report shape.Report
	providerFields().Validate(&report, config)
	providerRules(&report, config)
	if !report.Diagnostics.HasError() {
		providerFields().RefuseStrays(&report, config, shape.Value{})
	}
	if report.Diagnostics.HasError() {
		return nil, report.Diagnostics
	}

	c := &tf.Configured{Settings: tf.Settings{Tags: tf.NewTagPolicy(config), Workspace: o.Workspace, Unknown: unknownSettings(config)}}
	if c.MayDestroy = o.Destroys; c.Workspace == "" {
		command := tf.CurrentCommand()
		c.MayDestroy = command.MayDestroy()
		c.Workspace, c.ManyRuns, c.NotesFile = command.Workspace(), command.MayBeTest(), command.NotesFile()
	}
	skip := config.Get("skip_quota_and_price_lookups")
	c.SkipLookups = skip.Bool() || skip.IsUnknown()
	if len(c.Unknown) > 0 {
		c.Session = awsclient.Offline(config.Get("region").Str(), !config.Get("skip_region_validation").IsUnset())
		return c, report.Diagnostics
	}
	return c, append(report.Diagnostics, tf.Guard(ctx, "Configuring the provider failed", func(ctx context.Context) (err error) {
		c.Session, err = awsclient.Open(ctx, clientConfig(config, o, terraformVersion))
		return err
	})...)
}

// unknownSettings names those that decide where calls go and who makes them, and are not known yet.
func unknownSettings(config shape.Value) []string {
	names := providerFields().Without("default_tags", "ignore_tags", "max_retries", "retry_mode", "token_bucket_rate_limiter_capacity",
		"skip_quota_and_price_lookups").Names()
	return slices.DeleteFunc(names, func(name string) bool { return config.Get(name).IsWhollyKnown() })
}

func clientConfig(config shape.Value, o Options, terraformVersion string) awsclient.Config {
	endpoint := func(names ...string) (url string) {
		for _, block := range config.Get("endpoints").Items() {
			for _, name := range names {
				url = cmp.Or(url, block.Get(name).Str())
			}
		}
		return url
	}
	base := awsbase.Config{
		Region:                         config.Get("region").Str(),
		AccessKey:                      config.Get("access_key").Str(),
		SecretKey:                      config.Get("secret_key").Str(),
		Token:                          config.Get("token").Str(),
		Profile:                        config.Get("profile").Str(),
		SharedConfigFiles:              config.Get("shared_config_files").Strings(),
		SharedCredentialsFiles:         config.Get("shared_credentials_files").Strings(),
		AllowedAccountIds:              config.Get("allowed_account_ids").Strings(),
		ForbiddenAccountIds:            config.Get("forbidden_account_ids").Strings(),
		MaxRetries:                     maxAttempts(config.Get("max_retries")),
		RetryMode:                      aws.RetryMode(config.Get("retry_mode").Str()),
		TokenBucketRateLimiterCapacity: config.Get("token_bucket_rate_limiter_capacity").Int(),
		UseFIPSEndpoint:                config.Get("use_fips_endpoint").Bool(),
		UseDualStackEndpoint:           config.Get("use_dualstack_endpoint").Bool(),
		HTTPClient:                     o.HTTPClient,
		HTTPProxy:                      optionalString(config.Get("http_proxy")),
		HTTPSProxy:                     optionalString(config.Get("https_proxy")),
		HTTPProxyMode:                  awsbase.HTTPProxyModeLegacy,
		NoProxy:                        config.Get("no_proxy").Str(),
		CustomCABundle:                 config.Get("custom_ca_bundle").Str(),
		Insecure:                       config.Get("insecure").Bool(),
		EC2MetadataServiceEndpoint:     config.Get("ec2_metadata_service_endpoint").Str(),
		EC2MetadataServiceEndpointMode: config.Get("ec2_metadata_service_endpoint_mode").Str(),
		SkipCredsValidation:            config.Get("skip_credentials_validation").Bool(),
		StsEndpoint:                    endpoint("sts"),
		IamEndpoint:                    endpoint("iam"),
		SsoEndpoint:                    endpoint("sso"),
		CallerName:                     "the SageMaker provider",
		CallerDocumentationURL:         "https://" + Address,
		UserAgent: awsbase.UserAgentProducts{
			{Name: "Terraform", Version: terraformVersion},
			{Name: "terraform-provider-sagemaker", Version: o.Version},
		},
	}
	base.StsRegion, _ = awsclient.ResolveRegion(config.Get("sts_region").Str())
	if skip := config.Get("skip_metadata_api_check"); skip.Bool() {
		base.EC2MetadataServiceEnableState = imds.ClientDisabled
	}
	base.AssumeRole, base.AssumeRoleWithWebIdentity = roles(config)
	return awsclient.Config{
		Base:                 base,
		SkipRegionValidation: config.Get("skip_region_validation").Bool(),
		Endpoints: awsclient.Endpoints{
			SageMaker: endpoint("sagemaker"), Runtime: endpoint("sagemakerruntime"), CloudWatch: endpoint("cloudwatch"), S3: endpoint("s3"),
			Scaling: endpoint("appautoscaling", "applicationautoscaling"), Logs: endpoint("logs", "cloudwatchlogs", "cloudwatchlog"),
			Quotas: endpoint("servicequotas"), Pricing: endpoint("pricing"),
		},
	}
}

// maxAttempts returns 0 to leave the choice to AWS_MAX_ATTEMPTS.
func maxAttempts(v shape.Value) int {
	if !v.IsSet() && os.Getenv("AWS_MAX_ATTEMPTS") != "" {
		return 0
	}
	return max(v.IntOr(defaultMaxRetries), 1)
}

func optionalString(v shape.Value) *string {
	if v.IsNull() || v.IsUnknown() {
		return nil
	}
	return new(v.Str())
}

func roles(config shape.Value) (chain []awsbase.AssumeRole, web *awsbase.AssumeRoleWithWebIdentity) {
	for _, role := range config.Get("assume_role").Items() {
		if role.Get("role_arn").IsSet() { // a lone block without one is how modules switch the role off
			chain = append(chain, awsbase.AssumeRole{
				RoleARN: role.Get("role_arn").Str(), SessionName: role.Get("session_name").Str(), Duration: tf.Duration(role.Get("duration"), 0),
				Policy: role.Get("policy").Str(), PolicyARNs: role.Get("policy_arns").Strings(),
				ExternalID: role.Get("external_id").Str(), SourceIdentity: role.Get("source_identity").Str(),
				Tags: role.Get("tags").StringMap(), TransitiveTagKeys: role.Get("transitive_tag_keys").Strings(),
			})
		}
	}
	if role := config.Get("assume_role_with_web_identity"); role.IsSet() {
		web = &awsbase.AssumeRoleWithWebIdentity{
			RoleARN: role.Get("role_arn").Str(), SessionName: role.Get("session_name").Str(), Duration: tf.Duration(role.Get("duration"), 0),
			Policy: role.Get("policy").Str(), PolicyARNs: role.Get("policy_arns").Strings(),
			WebIdentityToken: role.Get("web_identity_token").Str(), WebIdentityTokenFile: role.Get("web_identity_token_file").Str(),
		}
	}
	return chain, web
}
