package provider

import (
	"net/url"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const defaultMaxRetries = 25

func providerFields() shape.Fields {
	session := shape.Fields{
		shape.String("role_arn", "The role to assume.").ARN(),
		shape.String("session_name", "A name for the session, shown in CloudTrail."),
		tf.DurationField("duration", "How long the credentials last.", 15*time.Minute),
		shape.String("policy", "An IAM policy, as JSON, that narrows the session's permissions.").FreeText(),
		shape.Set("policy_arns", "Managed policies that narrow the session's permissions.").ARN(),
	}
	return shape.Fields{
		shape.String("region", "Where resources are created unless they set their own `region`. "+tf.RegionForms+
			" Without it, `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile decides.").FreeText(),
		shape.String("access_key", "An access key ID. Without one, the usual AWS credential chain applies."),
		shape.String("secret_key", "The secret that goes with `access_key`.").Sensitive(),
		shape.String("token", "The session token of temporary keys.").Sensitive(),
		shape.String("profile", "A profile in the shared AWS files."),
		shape.List("shared_config_files", "Files to read in place of `~/.aws/config`."),
		shape.List("shared_credentials_files", "Files to read in place of `~/.aws/credentials`."),
		shape.Blocks("assume_role", "A role to assume. Several blocks are assumed one after the other.", append(shape.Fields{
			shape.String("external_id", "The external ID that the role's trust policy asks for."),
			shape.String("source_identity", "Who is acting, as recorded through a chain of roles."),
			shape.Map("tags", "Session tags."),
			shape.Set("transitive_tag_keys", "Session tags that pass on to the next role."),
		}, session...)...),
		shape.Block("assume_role_with_web_identity", "A role to assume with an OpenID Connect token.", append(shape.Fields{
			shape.String("web_identity_token", "The token.").Sensitive().FreeText(),
			shape.String("web_identity_token_file", "A file that holds the token."),
		}, session...)...),
		shape.Set("allowed_account_ids", "The only accounts that the provider may work in."),
		shape.Set("forbidden_account_ids", "Accounts that the provider refuses to work in."),
		shape.Block("default_tags", "Tags for every resource.",
			tf.TagsField("tags", "The tags. A resource's own tag of the same key wins. `TF_AWS_DEFAULT_TAGS_<key>` variables add more."),
		),
		shape.Block("ignore_tags", "Tags that something else manages: they are neither read nor changed.",
			shape.Set("keys", "Whole keys. `TF_AWS_IGNORE_TAGS_KEYS` adds more, separated by commas."),
			shape.Set("key_prefixes", "Beginnings of keys. `TF_AWS_IGNORE_TAGS_KEY_PREFIXES` adds more, separated by commas."),
		),
		shape.Int("max_retries", "How many attempts a throttled or failing call gets. Defaults to `AWS_MAX_ATTEMPTS`, or 25.").AtLeast(0),
		shape.String("retry_mode", "The AWS SDK's retry mode. Defaults to `AWS_RETRY_MODE`, or `standard`.").OneOf("standard", "adaptive"),
		shape.Int("token_bucket_rate_limiter_capacity", "The size of the AWS SDK's budget for retries. By default there is none.").AtLeast(0),
		shape.Bool("use_fips_endpoint", "Use FIPS endpoints."),
		shape.Bool("use_dualstack_endpoint", "Use endpoints that have both IPv4 and IPv6."),
		shape.String("http_proxy", "The proxy for HTTP requests, in place of `HTTP_PROXY`."),
		shape.String("https_proxy", "The proxy for HTTPS requests, in place of `HTTPS_PROXY`. An empty string means none."),
		shape.String("no_proxy", "Hosts to reach directly, separated by commas, in place of `NO_PROXY`.").FreeText(),
		shape.String("custom_ca_bundle", "A file of root certificates to trust, in place of `AWS_CA_BUNDLE`."),
		shape.Bool("insecure", "Do not verify TLS certificates."),
		shape.String("sts_region", "The region for STS calls, if it is not `region`.").FreeText(),
		urlField("ec2_metadata_service_endpoint", "The address of the instance metadata service."),
		shape.String("ec2_metadata_service_endpoint_mode", "How to reach the instance metadata service.").OneOf("IPv4", "IPv6"),
		shape.Bool("skip_metadata_api_check", "Do not ask the instance metadata service for credentials or a region."),
		shape.Bool("skip_credentials_validation", "Do not check the credentials with STS when the provider starts."),
		shape.Bool("skip_requesting_account_id",
			"Accepted for compatibility. The account is looked up only for `allowed_account_ids` and `forbidden_account_ids`."),
		shape.Bool("skip_region_validation", "Accept regions whose names do not look like AWS's."),
		shape.Bool("skip_quota_and_price_lookups", "Do not ask for quotas and list prices when a plan changes an endpoint's instances."),
		shape.Blocks("endpoints", "URLs to use in place of AWS's. `AWS_ENDPOINT_URL` and `AWS_ENDPOINT_URL_<SERVICE>` work too.",
			urlField("sagemaker", "SageMaker."),
			urlField("sagemakerruntime", "SageMaker Runtime, for smoke tests."),
			urlField("appautoscaling", "Application Auto Scaling."),
			urlField("applicationautoscaling", "Another name for `appautoscaling`."),
			urlField("cloudwatch", "CloudWatch, for alarms."),
			urlField("logs", "CloudWatch Logs."),
			urlField("cloudwatchlogs", "Another name for `logs`."),
			urlField("cloudwatchlog", "Another name for `logs`."),
			urlField("s3", "S3, for the smoke tests of asynchronous endpoints."),
			urlField("servicequotas", "Service Quotas. If SageMaker has a URL of its own and this has none, no quota is looked up."),
			urlField("pricing", "The Price List API. If SageMaker has a URL of its own and this has none, no price is looked up."),
			urlField("sts", "STS."),
			urlField("iam", "IAM."),
			urlField("sso", "IAM Identity Center."),
		),
	}
}

func providerRules(r *shape.Report, config shape.Value) {
	r.Exclusive(config.Get("allowed_account_ids"), config.Get("forbidden_account_ids"))
	identity := config.Get("assume_role_with_web_identity")
	r.Exclusive(identity.Get("web_identity_token"), identity.Get("web_identity_token_file"))
	if roles := config.Get("assume_role").Items(); len(roles) > 1 {
		for _, role := range roles {
			if role.Get("role_arn").IsUnset() {
				r.Fail(role.Get("role_arn"), "must be set in each block of a chain")
			}
		}
	}
}

func urlField(name, doc string) shape.Field {
	return shape.String(name, doc).Check("", func(r *shape.Report, v shape.Value) {
		if u, err := url.Parse(v.Str()); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			r.Fail(v, "must be a URL that starts with https:// or http://")
		}
	})
}
