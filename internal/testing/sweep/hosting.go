package sweep

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
)

func (f finder) components(ctx context.Context) (found []Object, err error) {
	pages := sagemaker.NewListInferenceComponentsPaginator(f.sageMaker, &sagemaker.ListInferenceComponentsInput{NameContains: &f.prefix})
	err = eachPage(ctx, pages, func(page *sagemaker.ListInferenceComponentsOutput) {
		for _, o := range page.InferenceComponents {
			if f.has(o.InferenceComponentName) {
				in := &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: o.InferenceComponentName}
				found = append(found, deletedBy("inference component", o.InferenceComponentName, f.sageMaker.DeleteInferenceComponent, in))
				found[len(found)-1].host = aws.ToString(o.EndpointName)
			}
		}
	})
	return found, err
}

func (f finder) endpoints(ctx context.Context) (found []Object, err error) {
	pages := sagemaker.NewListEndpointsPaginator(f.sageMaker, &sagemaker.ListEndpointsInput{NameContains: &f.prefix})
	err = eachPage(ctx, pages, func(page *sagemaker.ListEndpointsOutput) {
		for _, o := range page.Endpoints {
			if f.has(o.EndpointName) {
				in := &sagemaker.DeleteEndpointInput{EndpointName: o.EndpointName}
				found = append(found, deletedBy(endpointKind, o.EndpointName, f.sageMaker.DeleteEndpoint, in))
			}
		}
	})
	return found, err
}

func (f finder) configs(ctx context.Context) (found []Object, err error) {
	pages := sagemaker.NewListEndpointConfigsPaginator(f.sageMaker, &sagemaker.ListEndpointConfigsInput{NameContains: &f.prefix})
	err = eachPage(ctx, pages, func(page *sagemaker.ListEndpointConfigsOutput) {
		for _, o := range page.EndpointConfigs {
			if f.has(o.EndpointConfigName) {
				in := &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: o.EndpointConfigName}
				found = append(found, deletedBy("endpoint configuration", o.EndpointConfigName, f.sageMaker.DeleteEndpointConfig, in))
			}
		}
	})
	return found, err
}

func (f finder) models(ctx context.Context) (found []Object, err error) {
	pages := sagemaker.NewListModelsPaginator(f.sageMaker, &sagemaker.ListModelsInput{NameContains: &f.prefix})
	err = eachPage(ctx, pages, func(page *sagemaker.ListModelsOutput) {
		for _, o := range page.Models {
			if f.has(o.ModelName) {
				in := &sagemaker.DeleteModelInput{ModelName: o.ModelName}
				found = append(found, deletedBy("model", o.ModelName, f.sageMaker.DeleteModel, in))
			}
		}
	})
	return found, err
}

// alarms finds the provider's own too, whose names hold that of their endpoint or component after a slash.
func (f finder) alarms(ctx context.Context) (found []Object, err error) {
	for _, start := range []string{f.prefix, "terraform-"} {
		pages := cloudwatch.NewDescribeAlarmsPaginator(f.cloudWatch, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: &start})
		err = eachPage(ctx, pages, func(page *cloudwatch.DescribeAlarmsOutput) {
			for _, o := range page.MetricAlarms {
				if f.has(o.AlarmName) || strings.Contains(aws.ToString(o.AlarmName), "/"+f.prefix) {
					in := &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{*o.AlarmName}}
					found = append(found, deletedBy("alarm", o.AlarmName, f.cloudWatch.DeleteAlarms, in))
				}
			}
		})
		if err != nil {
			break
		}
	}
	return found, err
}
