package soak

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// This file hands the configurations of the soak to package core.

const (
	region = "us-east-1"
	// nowhere is never dialled: every request goes to the simulator in memory.
	nowhere = "http://127.0.0.1:1"
)

// attrs are the arguments that a configuration writes in one block.
type attrs = map[string]cty.Value

// blocks are nested blocks as written.
func blocks(each ...attrs) cty.Value {
	values := make([]cty.Value, len(each))
	for i, a := range each {
		values[i] = cty.ObjectVal(a)
	}
	return cty.TupleVal(values)
}

// resource is a core.Resource that refers only to the name of its first dependency.
type resource struct {
	kind        string
	createFirst bool
	// config gets that name, which may be unknown. It is nil if the block is not written.
	config func(previous cty.Value) attrs
	after  []int
}

// chain makes each resource depend on the one before.
func chain(resources ...resource) []resource {
	for i := 1; i < len(resources); i++ {
		resources[i].after = []int{i - 1}
	}
	return resources
}

func graphOf(resources []resource) []core.Resource {
	graph := make([]core.Resource, len(resources))
	for i, r := range resources {
		graph[i] = core.Resource{Kind: r.kind, CreateFirst: r.createFirst, After: r.after}
		if r.kind == outsideKind {
			graph[i].Provider = outsideProvider{}
		}
		if r.config == nil {
			continue
		}
		graph[i].Config = func(valueOf func(int) cty.Value) cty.Value {
			name := cty.NilVal
			if len(r.after) > 0 && resources[r.after[0]].config != nil {
				name = valueOf(r.after[0]).GetAttr("name")
			}
			if r.kind == outsideKind {
				return cty.ObjectVal(r.config(name))
			}
			return core.Decode(r.kind, r.config(name))
		}
	}
	return core.InheritCreateFirst(graph)
}

// startPlugin takes the name of a workspace, which is its access key too.
func startPlugin(ctx context.Context, workspace string, transport http.RoundTripper, attempts int, log func(string, ...any)) core.Plugin {
	p := core.Start(provider.Options{Workspace: workspace, HTTPClient: &http.Client{Transport: transport}}, func(d *tfprotov5.Diagnostic) {
		log("    %s: %s: %.200s", d.Severity, d.Summary, strings.ReplaceAll(d.Detail, "\n", " "))
	})
	urls := attrs{}
	for _, service := range []string{"sagemaker", "sagemakerruntime", "appautoscaling", "logs", "cloudwatch", "sts", "s3"} {
		urls[service] = cty.StringVal(nowhere)
	}
	check(p.Configure(ctx, attrs{
		"region": cty.StringVal(region), "access_key": cty.StringVal(workspace), "secret_key": cty.StringVal("dummy"),
		"skip_credentials_validation": cty.True, "max_retries": cty.NumberIntVal(int64(attempts)), "endpoints": blocks(urls),
	}))
	return p
}

// together runs each function in a goroutine, as Terraform does with resources that do not depend on each other.
func together(steps ...func() error) []error {
	errs, thrown := make([]error, len(steps)), make([]*core.Violation, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() {
			defer func() {
				r := recover()
				thrown[i], _ = r.(*core.Violation)
				if thrown[i] == nil && r != nil {
					panic(r)
				}
			}()
			errs[i] = step()
		})
	}
	group.Wait()
	if first := cmp.Or(thrown...); first != nil {
		panic(first)
	}
	return errs
}
