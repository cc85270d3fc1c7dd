package catalog

import (
	"context"
	"iter"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Entry is an object in a list.
type Entry struct{ Name, ARN string }

var candidateName = regexp.MustCompile(`-tfcandidate-[0-9a-f]{8}$`)

// ListOwn finds the user's own objects of a kind, by name: not the provider's candidates, copies and children, nor what is on its way out.
func (c *Catalog) ListOwn(ctx context.Context, kind apierr.Subject, nameContains string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for token, more := (*string)(nil), true; more; more = aws.ToString(token) != "" {
			page, next, err := c.listPage(ctx, kind, nameContains, token)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range page {
				if own, err := c.isOwn(ctx, Ref{kind, entry.Name}); (own || err != nil) && !yield(entry, err) {
					return
				}
			}
			token = next
		}
	}
}

func (c *Catalog) isOwn(ctx context.Context, ref Ref) (bool, error) {
	if candidateName.MatchString(ref.Name) || ref.Kind == apierr.Endpoint || ref.Kind == apierr.Component {
		return !candidateName.MatchString(ref.Name), nil
	}
	spec, err := c.Lookup(ctx, ref, ThisRun)
	return spec != nil && !Discarded(spec.Tags) && !spec.Tags.Has(MarkChild), err
}

func (c *Catalog) listPage(ctx context.Context, kind apierr.Subject, text string, token *string) (page []Entry, next *string, _ error) {
	api, size := c.AWS.SageMaker(), aws.Int32(pageSize)
	var part *string
	if text != "" {
		part = &text
	}
	add := func(name, arn *string, status string) {
		if status != Deleting {
			page = append(page, Entry{aws.ToString(name), aws.ToString(arn)})
		}
	}
	switch kind {
	case apierr.Model:
		out, err := api.ListModels(ctx, &sagemaker.ListModelsInput{
			NameContains: part, NextToken: token, MaxResults: size, SortBy: "Name", SortOrder: "Ascending"})
		if err != nil {
			return nil, nil, err
		}
		for _, m := range out.Models {
			add(m.ModelName, m.ModelArn, "")
		}
		return page, out.NextToken, nil
	case apierr.EndpointConfig:
		out, err := api.ListEndpointConfigs(ctx, &sagemaker.ListEndpointConfigsInput{
			NameContains: part, NextToken: token, MaxResults: size, SortBy: "Name", SortOrder: "Ascending"})
		if err != nil {
			return nil, nil, err
		}
		for _, config := range out.EndpointConfigs {
			add(config.EndpointConfigName, config.EndpointConfigArn, "")
		}
		return page, out.NextToken, nil
	case apierr.Endpoint:
		out, err := api.ListEndpoints(ctx, &sagemaker.ListEndpointsInput{
			NameContains: part, NextToken: token, MaxResults: size, SortBy: "Name", SortOrder: "Ascending"})
		if err != nil {
			return nil, nil, err
		}
		for _, e := range out.Endpoints {
			add(e.EndpointName, e.EndpointArn, string(e.EndpointStatus))
		}
		return page, out.NextToken, nil
	}
	out, err := api.ListInferenceComponents(ctx, &sagemaker.ListInferenceComponentsInput{
		NameContains: part, NextToken: token, MaxResults: size, SortBy: "Name", SortOrder: "Ascending"})
	if err != nil {
		return nil, nil, err
	}
	for _, component := range out.InferenceComponents {
		add(component.InferenceComponentName, component.InferenceComponentArn, string(component.InferenceComponentStatus))
	}
	return page, out.NextToken, nil
}
