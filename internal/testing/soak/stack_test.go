package soak

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	role = "arn:aws:iam::" + simulator.Account + ":role/soak"

	// The simulator's containers behave as their images' names say.
	v1          = "registry.example/app:v1"
	v2          = "registry.example/app:v2"
	v3          = "registry.example/app:v3"
	broken      = "registry.example/app:broken"
	unanswering = "registry.example/app:unanswering"

	small = "ml.m5.large"
	large = "ml.m5.xlarge"

	mainVariant   = "main"
	secondVariant = "second"
)

// naming says how a plain resource gets its name.
type naming string

const (
	prefixed  naming = "prefixed"
	generated naming = "generated"
	fixed     naming = "fixed"
	// derived is a name that changes with the content, as create_before_destroy needs.
	derived naming = "derived"
)

// layout is what stays the same through a sequence.
type layout struct {
	// Deployment chooses one sagemaker_deployment over a model, a configuration and an endpoint.
	Deployment bool
	Names      [3]naming
	// CreateFirst is how many of the three, from the model on, have
	// create_before_destroy: Terraform passes it on to all that a resource depends on.
	CreateFirst int
	SmokeTest   bool
	// Impatient gives each call two attempts, so that faults outlast the SDK's retries.
	Impatient bool
	Quirks    simulator.Quirks
	Durations simulator.Durations
}

// wish is what the configuration asks for.
type wish struct {
	image, instanceType string
	count, weight       int
	second              bool // a second variant
	triggers            int
	renames             [3]int
}

func firstWish() wish { return wish{image: v1, instanceType: small, count: 1, weight: 1} }

// variants is what the endpoint has to serve.
func (l layout) variants(w wish) []simulator.VariantView {
	all := []simulator.VariantView{{Name: mainVariant, Image: w.image, InstanceType: w.instanceType, Count: w.count, Weight: float64(w.weight)}}
	if w.second {
		all = append(all, simulator.VariantView{Name: secondVariant, Image: w.image, InstanceType: small, Count: 1, Weight: 1})
		if l.Deployment {
			all[1].Image = v1
		}
	}
	return all
}

// name is the configured name of a resource, or "" if it is generated.
func (l layout) name(w wish, i int) string {
	if l.Deployment {
		return "live" + strconv.Itoa(w.renames[2])
	}
	stem := []string{"model", "config", "live"}[i] + strconv.Itoa(w.renames[i])
	switch l.Names[i] {
	case fixed:
		return stem
	case derived:
		content := w.image
		if i > 0 {
			content = fmt.Sprint(l.name(w, 0), l.variants(w))
		}
		return fmt.Sprintf("%s-%04x", stem, crc32.ChecksumIEEE([]byte(content))&0xffff)
	}
	return ""
}

func (l layout) named(w wish, i int, a attrs) attrs {
	if name := l.name(w, i); name != "" {
		a["name"] = cty.StringVal(name)
	} else if l.Names[i] == prefixed {
		a["name_prefix"] = cty.StringVal([]string{"model", "config", "live"}[i] + strconv.Itoa(w.renames[i]) + "-")
	}
	return a
}

func (l layout) withRollout(w wish, a attrs) attrs {
	if w.triggers > 0 {
		a["triggers"] = cty.MapVal(attrs{"artifact": cty.StringVal(strconv.Itoa(w.triggers))})
	}
	if l.SmokeTest {
		a["smoke_test"] = blocks(attrs{"body": cty.StringVal("{}"), "target_variant": cty.StringVal(mainVariant)})
	}
	return a
}

func (l layout) variantBlocks(w wish, block func(simulator.VariantView) attrs) cty.Value {
	var each []attrs
	for _, v := range l.variants(w) {
		a := block(v)
		a["instance_type"] = cty.StringVal(v.InstanceType)
		each = append(each, a)
	}
	return blocks(each...)
}

func (l layout) resources(w wish) []resource {
	if l.Deployment {
		return []resource{{kind: "sagemaker_deployment", config: func(cty.Value) attrs {
			return l.named(w, 0, l.withRollout(w, attrs{
				"execution_role_arn": cty.StringVal(role),
				"variant": l.variantBlocks(w, func(v simulator.VariantView) attrs {
					return attrs{
						"name": cty.StringVal(v.Name), "image": cty.StringVal(v.Image),
						"instance_count": cty.NumberIntVal(int64(v.Count)), "weight": cty.NumberIntVal(int64(v.Weight)),
					}
				}),
			}))
		}}}
	}
	return []resource{
		{"sagemaker_model", l.CreateFirst > 0, func(cty.Value) attrs {
			return l.named(w, 0, attrs{"execution_role_arn": cty.StringVal(role), "primary_container": blocks(attrs{"image": cty.StringVal(w.image)})})
		}},
		{"sagemaker_endpoint_configuration", l.CreateFirst > 1, func(model cty.Value) attrs {
			return l.named(w, 1, attrs{"production_variants": l.variantBlocks(w, func(v simulator.VariantView) attrs {
				return attrs{
					"variant_name": cty.StringVal(v.Name), "model_name": model,
					"initial_instance_count": cty.NumberIntVal(int64(v.Count)), "initial_variant_weight": cty.NumberIntVal(int64(v.Weight)),
				}
			})})
		}},
		{"sagemaker_endpoint", l.CreateFirst > 2, func(config cty.Value) attrs {
			return l.named(w, 2, l.withRollout(w, attrs{"endpoint_config_name": config}))
		}},
	}
}

// ref names an object in the simulator by the two parts of its ARN's resource.
type ref struct{ kind, name string }

const (
	modelKind    = "model"
	configKind   = "endpoint-config"
	endpointKind = "endpoint"
)

func (r ref) String() string { return r.kind + "/" + r.name }

// kind is what the resource with the given index stands for.
func (l layout) kind(i int) string {
	if l.Deployment {
		return endpointKind
	}
	return []string{modelKind, configKind, endpointKind}[i]
}

// subjectOf returns the model, configuration or endpoint that a call is about.
func subjectOf(c simulator.Call) ref {
	if kind, name, ok := strings.Cut(c.Name[strings.LastIndex(c.Name, ":")+1:], "/"); ok {
		name, _, _ = strings.Cut(name, "/") // a variant's resource ID goes on
		return ref{kind, name}
	}
	switch {
	case strings.HasSuffix(c.Operation, "Model"):
		return ref{modelKind, c.Name}
	case strings.HasSuffix(c.Operation, "EndpointConfig"):
		return ref{configKind, c.Name}
	}
	return ref{endpointKind, c.Name}
}
