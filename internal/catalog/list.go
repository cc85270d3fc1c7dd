package catalog

import (
	"context"
	"iter"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Entry is an object in a list. Only a fleet has a status and a time of modification.
type Entry struct {
	Ref               Ref
	ARN, Status       string
	Created, Modified time.Time
}

// Filter narrows a list. With the zero value it has everything, the newest first.
type Filter struct {
	NameContains *string
	ByName       bool
	// CreatedAfter is for models and configurations, the next two for fleets, and Endpoint for components.
	CreatedAfter, ModifiedAfter, ModifiedBefore *time.Time
	Endpoint                                    *string
	// Most, if set, ends the list. Attempts, if set, limits those of each call.
	Most, Attempts int
}

// List yields the objects of a kind. It ends after an error.
func (c *Catalog) List(ctx context.Context, kind apierr.Subject, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		listed := 0
		for token, more := (*string)(nil), true; more; more = aws.ToString(token) != "" && (f.Most == 0 || listed < f.Most) {
			page, next, err := c.listPage(ctx, kind, f, token)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
			token, listed = next, listed+len(page)
		}
	}
}

func (c *Catalog) listPage(ctx context.Context, kind apierr.Subject, f Filter, token *string) (page []Entry, next *string, _ error) {
	api, size, by, order := c.AWS.SageMaker(), aws.Int32(100), "CreationTime", types.OrderKeyDescending
	if f.Most > 0 {
		size = new(int32(f.Most))
	}
	if f.ByName {
		by, order = "Name", types.OrderKeyAscending
	}
	attempts := func(o *sagemaker.Options) {
		if f.Attempts > 0 {
			o.RetryMaxAttempts = f.Attempts
		}
	}
	add := func(name, arn *string, status string, created, modified *time.Time) {
		page = append(page, Entry{Ref{kind, aws.ToString(name)}, aws.ToString(arn), status, aws.ToTime(created), aws.ToTime(modified)})
	}
	switch kind {
	case apierr.Model:
		out, err := api.ListModels(ctx, &sagemaker.ListModelsInput{NameContains: f.NameContains, CreationTimeAfter: f.CreatedAfter,
			NextToken: token, MaxResults: size, SortBy: types.ModelSortKey(by), SortOrder: order}, attempts)
		if err != nil {
			return nil, nil, err
		}
		for _, m := range out.Models {
			add(m.ModelName, m.ModelArn, "", m.CreationTime, nil)
		}
		return page, out.NextToken, nil
	case apierr.EndpointConfig:
		out, err := api.ListEndpointConfigs(ctx, &sagemaker.ListEndpointConfigsInput{NameContains: f.NameContains,
			CreationTimeAfter: f.CreatedAfter, NextToken: token, MaxResults: size, SortBy: types.EndpointConfigSortKey(by), SortOrder: order},
			attempts)
		if err != nil {
			return nil, nil, err
		}
		for _, config := range out.EndpointConfigs {
			add(config.EndpointConfigName, config.EndpointConfigArn, "", config.CreationTime, nil)
		}
		return page, out.NextToken, nil
	case apierr.Endpoint:
		out, err := api.ListEndpoints(ctx, &sagemaker.ListEndpointsInput{NameContains: f.NameContains, LastModifiedTimeAfter: f.ModifiedAfter,
			LastModifiedTimeBefore: f.ModifiedBefore, NextToken: token, MaxResults: size, SortBy: types.EndpointSortKey(by), SortOrder: order},
			attempts)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range out.Endpoints {
			add(e.EndpointName, e.EndpointArn, string(e.EndpointStatus), e.CreationTime, e.LastModifiedTime)
		}
		return page, out.NextToken, nil
	}
	out, err := api.ListInferenceComponents(ctx, &sagemaker.ListInferenceComponentsInput{NameContains: f.NameContains,
		EndpointNameEquals: f.Endpoint, LastModifiedTimeAfter: f.ModifiedAfter, LastModifiedTimeBefore: f.ModifiedBefore,
		NextToken: token, MaxResults: size, SortBy: types.InferenceComponentSortKey(by), SortOrder: order}, attempts)
	if err != nil {
		return nil, nil, err
	}
	for _, ic := range out.InferenceComponents {
		add(ic.InferenceComponentName, ic.InferenceComponentArn, string(ic.InferenceComponentStatus), ic.CreationTime, ic.LastModifiedTime)
	}
	return page, out.NextToken, nil
}
