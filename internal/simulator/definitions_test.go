package simulator_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

func TestModelIsEchoedAndFilled(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		sent := types.ContainerDefinition{
			Image: new("repo:1"), ModelDataUrl: new("s3://b/model.tar.gz"), Environment: map[string]string{"A": ""},
			ImageConfig: &types.ImageConfig{RepositoryAccessMode: "Platform"}, MultiModelConfig: &types.MultiModelConfig{},
		}
		w.ok(w.createModel("Big", sent))
		w.refused(w.createModel("Big", sent), validation, `Cannot create already existing model "arn:`)

		got := must(w.sm.DescribeModel(w.ctx, &sagemaker.DescribeModelInput{ModelName: new("Big")}))
		want := sent
		want.Mode, want.ImageConfig.RepositoryAuthConfig = "SingleModel", &types.RepositoryAuthConfig{}
		if quirky {
			etag := got.PrimaryContainer.ModelDataSource.S3DataSource.ETag
			same(w, len(*etag), 32)
			want.MultiModelConfig = nil
			want.ModelDataSource = &types.ModelDataSource{S3DataSource: &types.S3ModelDataSource{
				S3Uri: sent.ModelDataUrl, S3DataType: "S3Object", CompressionType: "Gzip", ETag: etag,
			}}
		}
		same(w, *got.PrimaryContainer, want)
		same(w, got.EnableNetworkIsolation, new(false))
		same(w, *got.ModelArn, arnPrefix+either(quirky, "model/big", "model/Big"))
		same(w, w.Region("us-east-1").Models(), []string{})

		remove := &sagemaker.DeleteModelInput{ModelName: new("Big")}
		must(w.sm.DeleteModel(w.ctx, remove))
		w.refused(errOf(w.sm.DeleteModel(w.ctx, remove)), validation, `Could not find model "`+either(quirky, "Big", *got.ModelArn)+`".`)
		_, err := w.sm.ListTags(w.ctx, &sagemaker.ListTagsInput{ResourceArn: got.ModelArn})
		w.refusedIf(!quirky, err, validation, "does not exist")
	})
}

func TestModelRefusals(t *testing.T) {
	w := start(t, simulator.Options{})
	for text, container := range map[string]types.ContainerDefinition{
		"1 validation error detected: Value '' at 'primaryContainer.modelDataUrl' failed": {Image: new("a"), ModelDataUrl: new("")},

		"2 validation errors detected":             {Image: new(""), ContainerHostname: new("-")},
		"Map keys must satisfy constraint":         {Image: new("a"), Environment: map[string]string{"1st": "x"}},
		"enum value set":                           {Image: new("a"), Mode: "Several"},
		"Could not find model data at s3://b/miss": {Image: new("a"), ModelDataUrl: new("s3://b/missing")},
		"Could not access model data":              {Image: new("a"), ModelDataUrl: new("s3://b/forbidden")},
		"cannot pull forbidden":                    {Image: new("forbidden")},
		"Unsupported manifest media type":          {Image: new("multiarch")},
		"needs an Image":                           {},
	} {
		w.refused(w.createModel("m", container), validation, text)
	}
	same(w, w.state.Models(), []string{})
}

func TestConfigIsFilled(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.model("m", "repo:1")
		idle := variant("idle", "m")
		idle.InitialVariantWeight = new(float32(0))
		w.ok(w.createConfig("c", variant("main", "m"), idle))
		got := must(w.sm.DescribeEndpointConfig(w.ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: new("c")}))
		main := got.ProductionVariants[either(quirky, 1, 0)]
		same(w, *main.InitialVariantWeight, 1)
		same(w, *got.ProductionVariants[either(quirky, 0, 1)].InitialVariantWeight, 0)
		same(w, main.VolumeSizeInGB != nil, quirky)
		same(w, got.MetricsConfig != nil, quirky)

		w.ok(w.createConfig("s", serverless("main", "m")))
		got = must(w.sm.DescribeEndpointConfig(w.ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: new("s")}))
		same(w, *got.ProductionVariants[0].VolumeSizeInGB, 5)
	})
}

func TestConfigRefusals(t *testing.T) {
	w := start(t, simulator.Options{})
	w.model("m", "repo:1")
	zero, roleless, both, eager := variant("a", "m"), variant("a", "m"), serverless("a", "m"), serverless("a", "m")
	zero.VolumeSizeInGB, roleless.ModelName, both.InstanceType = new(int32(0)), nil, "ml.m5.large"
	eager.ServerlessConfig.ProvisionedConcurrency = new(int32(6))
	for text, variants := range map[string][]types.ProductionVariant{
		"Value '0' at 'productionVariants.1.member.volumeSizeInGB'": {zero},

		"Could not find model":      {variant("a", "other")},
		"more than once":            {variant("a", "m"), variant("a", "m")},
		"needs an ExecutionRoleArn": {roleless},
		"with instances":            {both},
		"above its MaxConcurrency":  {eager},
		"a second variant":          {serverless("a", "m"), serverless("b", "m")},
	} {
		w.refused(w.createConfig("c", variants...), validation, text)
	}
}

func TestListsPageFilterAndSort(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		for i := range 25 {
			w.model(fmt.Sprintf("m%02d", i), "repo:1")
		}
		first := must(w.sm.ListModels(w.ctx, &sagemaker.ListModelsInput{}))
		same(w, len(first.Models), 10)
		same(w, *first.Models[0].ModelName, "m24")

		var names []string
		pages := sagemaker.NewListModelsPaginator(w.sm, &sagemaker.ListModelsInput{
			NameContains: new("m2"), SortBy: "Name", SortOrder: "Ascending", MaxResults: new(int32(2)),
		})
		w.ResetCalls()
		for pages.HasMorePages() {
			for _, m := range must(pages.NextPage(w.ctx)).Models {
				names = append(names, *m.ModelName)
				must(w.sm.DeleteModel(w.ctx, &sagemaker.DeleteModelInput{ModelName: m.ModelName}))
			}
		}
		same(w, names, []string{"m20", "m21", "m22", "m23", "m24"})
		same(w, w.Count("ListModels"), either(quirky, 6, 3))
		w.refused(errOf(w.sm.ListModels(w.ctx, &sagemaker.ListModelsInput{NextToken: new("?")})), validation, "token")
	})
}

func TestTags(t *testing.T) {
	w := start(t, simulator.Options{})
	w.model("m", "repo:1")
	arn := new(arnPrefix + "model/m")
	add := func(keys ...string) error {
		var tags []types.Tag
		for _, key := range keys {
			tags = append(tags, types.Tag{Key: &key, Value: new("v")})
		}
		return errOf(w.sm.AddTags(w.ctx, &sagemaker.AddTagsInput{ResourceArn: arn, Tags: tags}))
	}
	for i := range 50 {
		w.ok(add(fmt.Sprint("k", i)))
	}
	w.ok(add("k0"))
	w.refused(add("k50"), validation, "more than 50")
	w.refused(add("aws:owner"), validation, "reserved")
	w.refused(add("a,b"), validation, "tags.1.member.key")
	must(w.sm.DeleteTags(w.ctx, &sagemaker.DeleteTagsInput{ResourceArn: arn, TagKeys: []string{"k0", "absent"}}))

	listed := map[string]string{}
	for pages := sagemaker.NewListTagsPaginator(w.sm, &sagemaker.ListTagsInput{ResourceArn: arn}); pages.HasMorePages(); {
		for _, tag := range must(pages.NextPage(w.ctx)).Tags {
			listed[*tag.Key] = *tag.Value
		}
	}
	same(w, len(listed), 49)
	same(w, listed, w.state.Tags("model", "m"))
	same(w, w.Count("ListTags"), 2)
}

func TestApprovedPackageIsDeployed(t *testing.T) {
	w := start(t, simulator.Options{})
	group := new("group")
	must(w.sm.CreateModelPackageGroup(w.ctx, &sagemaker.CreateModelPackageGroupInput{ModelPackageGroupName: group}))
	for version := 1; version <= 3; version++ {
		arn := must(w.sm.CreateModelPackage(w.ctx, &sagemaker.CreateModelPackageInput{
			ModelPackageGroupName: group,
			InferenceSpecification: &types.InferenceSpecification{
				Containers: []types.ModelPackageContainerDefinition{{Image: new(fmt.Sprint("repo:", version))}},
			},
		})).ModelPackageArn
		if version < 3 {
			must(w.sm.UpdateModelPackage(w.ctx, &sagemaker.UpdateModelPackageInput{ModelPackageArn: arn, ModelApprovalStatus: "Approved"}))
		}
	}
	approved := must(w.sm.ListModelPackages(w.ctx, &sagemaker.ListModelPackagesInput{
		ModelPackageGroupName: group, ModelApprovalStatus: "Approved", SortOrder: "Descending",
	})).ModelPackageSummaryList
	same(w, len(approved), 2)
	newest := approved[0].ModelPackageArn
	same(w, *must(w.sm.DescribeModelPackage(w.ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: newest})).ModelPackageVersion, 2)

	w.refused(w.createModel("m", types.ContainerDefinition{ModelPackageName: new(*newest + "0")}), validation, "does not exist")
	w.ok(w.createModel("m", types.ContainerDefinition{ModelPackageName: newest}))
	w.ok(w.createConfig("c", variant("main", "m")))
	w.ok(w.createEndpoint("e", "c"))
	same(w, w.view().Variants[0].Image, "repo:2")
}
