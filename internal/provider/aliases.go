package provider

import (
	_ "embed"
	"strings"
	"sync"
)

// awsAttributes lists what hashicorp/aws 6.46.0 has in the types that are served under its names: type, path, kind and presence.
//
//go:embed aws-provider-attributes.tsv
var awsAttributes string

var awsPaths = sync.OnceValue(func() map[[2]string]bool {
	paths := map[[2]string]bool{}
	for line := range strings.Lines(awsAttributes) {
		columns := strings.Split(line, "\t")
		paths[[2]string{columns[0], columns[1]}] = true
	}
	return paths
})

// inAWSProvider picks the attributes of a type that hashicorp/aws has too.
func inAWSProvider(resource string) func(path string) bool {
	return func(path string) bool { return awsPaths()[[2]string{"aws_sagemaker_" + resource, path}] }
}
