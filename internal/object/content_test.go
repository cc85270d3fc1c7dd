package object_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

func configuration(role string, subnets []string, variants ...types.ProductionVariant) object.FlatFields {
	return object.FlatFieldsOf(sagemaker.CreateEndpointConfigInput{ExecutionRoleArn: &role, ProductionVariants: variants,
		VpcConfig: &types.VpcConfig{Subnets: subnets}})
}

func weighted(name string, weight float32) types.ProductionVariant {
	return types.ProductionVariant{VariantName: &name, InitialVariantWeight: &weight}
}

func TestHashIgnoresOnlyWhatAWSDoesNotKeep(t *testing.T) {
	const role = "arn:aws:iam::1:role/Serving"
	// Released state and object names hold such hashes.
	const released = "d71e95862d27b414"
	one := configuration(role, []string{"a", "b"}, weighted("x", 0.8), weighted("y", 0))
	respelled := configuration("arn:aws:iam::1:role/serving", []string{"b", "a"}, weighted("y", 0), weighted("x", 0.8))
	if one.Hash() != released || respelled.Hash() != released {
		t.Errorf("the hashes are %s and %s, want %s", one.Hash(), respelled.Hash(), released)
	}
	unweighted := configuration(role, []string{"a", "b"}, weighted("x", 0.8), types.ProductionVariant{VariantName: aws.String("y")})
	if unweighted.Hash() == released {
		t.Error("a weight of 0 hashes like none")
	}
	for _, value := range []string{"", "0", "false"} {
		if (object.FlatFields{}).Covers(object.FlatFieldsOf(map[string]string{"FLAG": value})) {
			t.Errorf("a missing variable passes for one that is %q", value)
		}
	}
	if !one.Covers(unweighted) || one.Covers(configuration(role, nil, weighted("x", 0.7))) {
		t.Error("Covers must allow additions and nothing else")
	}
}
